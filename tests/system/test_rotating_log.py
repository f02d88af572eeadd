from lattice.system.rotating_log import RotatingLog


def test_a_log_stays_bounded_and_survives_a_torn_entry(tmp_path):
    book = RotatingLog(tmp_path / "log.jsonl", list[int], 100)
    for n in range(500):
        book.append([n])
    with book.paths[1].open("ab") as file:
        file.write(b"\n[50")
    book.append([500])
    assert book.entries()[-2:] == [[499], [500]] and len(book.entries()) < 50
