// Written by `ways install --host opencode`, which overwrites any edit.
// It passes OpenCode's events to ways-runtime, and adds the guidance that comes back.
import { spawn } from "node:child_process"

const COMMAND = ""
const TIMEOUT_MILLISECONDS = 10_000

function run(payload) {
  return new Promise((resolve) => {
    const child = spawn("/bin/sh", ["-c", COMMAND], { stdio: ["pipe", "pipe", "ignore"] })
    const blocks = []
    const timer = setTimeout(() => {
      child.kill("SIGKILL")
      resolve("")
    }, TIMEOUT_MILLISECONDS)
    const finish = () => {
      clearTimeout(timer)
      resolve(Buffer.concat(blocks).toString())
    }
    child.on("error", finish)
    child.on("close", finish)
    child.stdout.on("data", (block) => blocks.push(block))
    child.stdin.on("error", () => {})
    child.stdin.end(JSON.stringify(payload))
  })
}

// A throw would fail the user's prompt, or their tool call.
function neverThrowing(hooks) {
  const guarded = (hook) => async (input, output) => {
    try {
      await hook(input, output)
    } catch {}
  }
  return Object.fromEntries(Object.entries(hooks).map(([name, hook]) => [name, guarded(hook)]))
}

export const Ways = async ({ client, directory }) => {
  const sessions = new Map()
  const sessionOf = (id) => sessions.get(id) ?? sessions.set(id, { prose: "" }).get(id)
  const rootOf = (id) => (sessionOf(id).parent ? rootOf(sessionOf(id).parent) : id)

  // One at a time for each session, since OpenCode does not wait for the handler of an `event`.
  function send(id, name, fields) {
    const session = sessionOf(id)
    const payload = {
      hook_event_name: name,
      session_id: rootOf(id),
      agent_id: session.parent ? id : "",
      cwd: directory,
      tokens: session.tokens,
      window: session.window,
      prose: session.prose,
      ...fields,
    }
    session.lastCall = Promise.resolve(session.lastCall)
      .then(() => run(payload))
      .then((output) => guidanceIn(JSON.parse(output || "{}")))
      .catch(() => "")
    return session.lastCall
  }

  function guidanceIn(reply) {
    if (reply.systemMessage) {
      const body = { message: reply.systemMessage, variant: "warning" }
      client.tui.showToast({ body }).catch(() => {})
    }
    const output = reply.hookSpecificOutput
    return output?.additionalContext ?? output?.permissionDecisionReason ?? ""
  }

  const hooks = neverThrowing({
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const session = sessionOf(sessionID)
      if (!session.started && !session.parent) {
        await send(sessionID, "SessionStart", { source: session.isNew ? "startup" : "resume" })
      }
      session.started = true
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const prompt = typed.map((part) => part.text).join("\n\n")
      const name = session.parent ? "SubagentStart" : "UserPromptSubmit"
      const text = await send(sessionID, name, { prompt })
      session.prose = ""
      if (text) {
        const id = `${parts.at(-1).id}w`
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
      }
    },

    "tool.execute.after": async ({ sessionID, tool, args }, result) => {
      const fields = { tool_name: tool, tool_input: args, tool_response: result.output }
      const text = await send(sessionID, "PostToolUse", fields)
      if (!text) return
      // An MCP tool's result is a list of blocks.
      if (Array.isArray(result.content)) result.content.push({ type: "text", text })
      else result.output += `\n\n${text}`
    },

    "experimental.text.complete": async ({ sessionID }, { text }) => {
      sessionOf(sessionID).prose += `${text}\n\n`
    },

    "experimental.chat.system.transform": async ({ sessionID, model }) => {
      sessionOf(sessionID).window = model.limit.context
    },

    event: async ({ event: { type, properties } }) => {
      const { info, sessionID } = properties
      if (type === "session.created") {
        Object.assign(sessionOf(info.id), { isNew: true, parent: info.parentID })
      } else if (type === "message.updated" && info.tokens && !info.summary) {
        const tokens = info.tokens.input + info.tokens.cache.read + info.tokens.cache.write
        if (tokens) sessionOf(info.sessionID).tokens = tokens
      } else if (type === "session.compacted") {
        await send(sessionID, "SessionStart", { source: "compact" })
      } else if (type === "session.idle") {
        await send(sessionID, "Stop", {})
      }
    },

    // A run from the command line ends at once, and would lose its last response.
    dispose: () => Promise.all([...sessions.values()].map((session) => session.lastCall)),
  })

  return {
    ...hooks,
    // The one throw that is meant: it refuses the call, and the model is given the message.
    "tool.execute.before": async (input, output) => {
      const fields = { tool_name: input?.tool, tool_input: output?.args }
      const reason = await send(input?.sessionID, "PreToolUse", fields)
      if (reason) throw new Error(reason)
    },
  }
}
