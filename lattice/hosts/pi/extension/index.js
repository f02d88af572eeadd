// Forwards Pi's events to `lattice hook pi` and returns its replies. Every decision is made there.

import { execFile } from "node:child_process";

const EVENT_TIMEOUT_MS = 30_000;
const TOOL_TIMEOUT_MS = 120_000;
const ROLL_CALL = "lattice:roll-call";
const SESSION_EVENTS = ["session_start", "agent_settled", "session_before_compact", "session_shutdown"];

/** Never rejects: whatever goes wrong, there is no `reply` and a `warning` says why. */
function send([program, ...args], payload, options) {
  return new Promise((resolve) => {
    const limits = { maxBuffer: Infinity, killSignal: "SIGKILL", windowsHide: true };
    const child = execFile(program, args, { ...limits, ...options }, (error, stdout, stderr) => {
      const warning = stderr.trim().replace(/^warning: /gm, "") || error?.message;
      try {
        resolve({ reply: stdout && !error ? JSON.parse(stdout) : undefined, warning });
      } catch (failure) {
        resolve({ warning: failure.message });
      }
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
  }).catch((error) => ({ warning: error.message }));
}

function describeContext(ctx) {
  return {
    cwd: ctx.cwd,
    pid: process.pid,
    sessionId: ctx.sessionManager.getSessionId(),
    sessionFile: ctx.sessionManager.getSessionFile(),
    contextWindow: ctx.model?.contextWindow,
    systemPromptBytes: Buffer.byteLength(ctx.getSystemPrompt()),
  };
}

function tell(ctx, message, level) {
  if (ctx?.hasUI) ctx.ui.notify(message, level);
  else console.error(message);
}

/**
 * Pi refuses two tools of one name, so only the first copy to load does the work. That may be the global
 * copy, so a project's copy that loads later hands it the command to run.
 */
function findRunningCopy(pi) {
  const roll = { running: undefined };
  pi.events.emit(ROLL_CALL, roll);
  return roll.running;
}

export default async function lattice(pi, command = ["lattice", "hook", "pi"], options = {}) {
  // A loader that gives no options is a project's if it names a store.
  const copy = { command, forProject: options.forProject ?? command.includes("--store") };
  const running = findRunningCopy(pi);
  if (running) {
    if (copy.forProject && !running.forProject) Object.assign(running, copy);
    return;
  }
  const told = new Set();

  async function forward(event, ctx) {
    const payload = { ...event, ctx: ctx && describeContext(ctx) };
    const { reply, warning } = await send(copy.command, payload, { timeout: EVENT_TIMEOUT_MS });
    if (warning && !told.has(warning)) tell(ctx, `lattice: ${warning}`, "warning");
    told.add(warning);
    return reply;
  }

  async function ask(request, ctx, limits) {
    const { reply, warning } = await send(copy.command, { ...request, ctx: describeContext(ctx) }, limits);
    return reply ?? { error: warning ?? "lattice gave no answer." };
  }

  // Without its tools a receipt could not be opened, so then the extension does nothing at all.
  const described = await forward({ type: "describe" });
  if (!described) return;
  const leaveRoll = pi.events.on(ROLL_CALL, (roll) => (roll.running = copy));

  for (const tool of described.tools) {
    pi.registerTool({
      ...tool,
      async execute(_call, parameters, signal, _onUpdate, ctx) {
        const request = { type: "tool", name: tool.name, arguments: parameters };
        const { text, error } = await ask(request, ctx, { signal, timeout: TOOL_TIMEOUT_MS });
        if (error) throw new Error(error);
        return { content: [{ type: "text", text }], details: {} };
      },
    });
  }

  pi.registerCommand("context-vault", {
    description: "lattice: status, status-json, doctor or gc",
    async handler(args, ctx) {
      const { text, error } = await ask({ type: "command", args }, ctx);
      tell(ctx, error ?? text, error ? "error" : "info");
    },
  });

  for (const type of SESSION_EVENTS) {
    pi.on(type, async (_event, ctx) => {
      if (type === "session_shutdown") leaveRoll?.(); // After a reload, a new copy must take over.
      await forward({ type }, ctx);
    });
  }
  pi.on("tool_result", forward);
  pi.on("context", async (event, ctx) => {
    const contents = (await forward(event, ctx))?.contents;
    if (!contents) return undefined;
    const reduced = (message, index) => (contents[index] ? { ...message, content: contents[index] } : message);
    return { messages: event.messages.map(reduced) };
  });
}
