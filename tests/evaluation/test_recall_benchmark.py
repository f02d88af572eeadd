import gzip
import json

import msgspec
import pytest

from tests.benchmarks import recall
from tests.support import write


def locomo(animal, hobby):
    return {
        "conversation": {
            "speaker_a": "A",
            "speaker_b": "B",
            "session_10_date_time": "12:06 am on 3 June, 2024",
            "session_10": [{"speaker": "B", "dia_id": "D10:1", "text": f"I took up {hobby}."}],
            "session_2_date_time": "4:30 pm on 9 May, 2024",
            "session_2": [
                {"speaker": "A", "dia_id": "D2:1", "text": "Good evening."},
                {"speaker": "B", "dia_id": "D2:2", "text": "Look!", "blip_caption": f"a sleeping {animal}"},
            ],
            "session_11_date_time": "1:00 pm on 1 July, 2024",
        },
        "qa": [
            {"question": f"Which {animal}? What {hobby}?", "evidence": ["D2:02; D:10:1"], "category": 1},
            {"question": "Adversarial?", "evidence": ["D2:1"], "category": 5},
            {"question": "Labelled with no turn?", "evidence": ["D", "D7:7"], "category": 3},
        ],
    }


def longmemeval(name):
    return {
        "question_id": name,
        "question": "Which kettle did I buy?",
        "question_date": "2024/05/20 (Mon) 08:15",
        "haystack_session_ids": ["filler", "empty", "answer_1"],
        "haystack_dates": ["2024/05/01 (Wed) 10:00", "2024/05/02 (Thu) 11:00", "2024/05/03 (Fri) 23:59"],
        "haystack_sessions": [
            [{"role": "user", "content": "Explain tides."}],
            [],
            [
                {"role": "assistant", "content": "Hello.", "has_answer": False},
                {"role": "user", "content": "I did buy the copper kettle.", "has_answer": True},
            ],
        ],
        "answer_session_ids": ["answer_1"],
    }


def run(capsys, *arguments):
    recall.main(list(map(str, arguments)))
    return json.loads(capsys.readouterr().out)


def test_locomo_sessions_go_in_numeric_order_with_captions_and_repaired_labels():
    haystack = recall.from_locomo(locomo("otter", "pottery"))
    assert haystack.now == "2024-06-03T00:06:00Z"
    assert haystack.conversations[0]["messages"][1] == {
        "role": "user",
        "name": "B",
        "content": "B: Look! a sleeping otter",
        "timestamp": "2024-05-09T16:30:00Z",
    }
    assert haystack.questions == [recall.Question("Which otter? What pottery?", [(0, 1), (1, 0)], [0, 1])]


def test_longmemeval_labels_become_places_and_stay_out_of_the_conversations():
    haystack = recall.from_longmemeval(longmemeval("q1"))
    assert haystack.now == "2024-05-20T08:15:00Z"
    assert haystack.questions == [recall.Question("Which kettle did I buy?", [(2, 1)], [2])]
    assert "answer" not in json.dumps(haystack.conversations)


def test_turns_count_within_ten_results_and_conversations_within_five():
    question = recall.Question("", turns=[(0, 0), (9, 0)], conversations=[0, 9])
    fifth = [*((0, turn) for turn in range(10)), (1, 0), (2, 0), (3, 0), (9, 0)]
    sixth = [(conversation, 0) for conversation in (0, 1, 2, 3, 4, 9)]
    assert dict(recall.score_ranking(question, fifth)) == {"any@5": 1, "all@5": 1, "turn_recall@10": 0.5}
    assert dict(recall.score_ranking(question, sixth)) == {"any@5": 1, "all@5": 0, "turn_recall@10": 1}
    assert not any(dict(recall.score_ranking(question, [(1, 0)])).values())


def test_locomo_questions_are_also_put_to_a_haystack_that_cannot_answer_them(home, capsys):
    samples = [locomo("otter", "pottery"), locomo("heron", "fencing")]
    figures = run(capsys, "locomo", write(home / "locomo10.json", json.dumps(samples)))
    assert (figures["turn_recall@10"], figures["wrongly_abstained"], figures["rightly_abstained"]) == (
        100,
        0,
        100,
    )


def test_a_converted_file_scores_as_the_public_one_does(home, capsys):
    instances = [longmemeval(name) for name in ("q1", "q2_abs", "q3")]
    public = write(home / "longmemeval_s.json", json.dumps(instances))
    lines = msgspec.json.Encoder().encode_lines(recall.read_haystacks("longmemeval", public))
    converted = write(home / "converted.jsonl.gz", gzip.compress(lines))
    options = ("--subset", "1:", "--set", "search.fusion=rrf")
    figures = run(capsys, "longmemeval", public, *options)
    assert (figures["haystacks"], figures["all@5"]) == (1, 100)
    assert run(capsys, "longmemeval", converted, *options) == figures


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["longmemeval"], "KeyError: 'question_id'"),
        (["locomo", "--subset", "7:"], "no haystack"),
        (["locomo", "--subset", "half"], "not a slice"),
        (["locomo", "--set", "search.fusion=magic"], "search.fusion"),
    ],
)
def test_a_wrong_call_names_its_cause(home, capsys, arguments, cause):
    path = write(home / "locomo10.json", json.dumps([locomo("otter", "pottery")]))
    with pytest.raises(SystemExit):
        run(capsys, *arguments, path)
    assert cause in capsys.readouterr().err
