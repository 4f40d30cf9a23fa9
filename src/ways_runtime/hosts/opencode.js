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

// Follows the conversations of one OpenCode. Both versions' hooks are built on this.
function follow(directory, generation, tell) {
  const sessions = new Map()
  const sessionOf = (id) => sessions.get(id) ?? sessions.set(id, { prose: "" }).get(id)
  const rootOf = (id) => (sessionOf(id).parent ? rootOf(sessionOf(id).parent) : id)

  // One at a time for each session, since OpenCode does not wait for the handler of an event.
  function send(id, name, fields) {
    const session = sessionOf(id)
    const payload = {
      hook_event_name: name,
      session_id: rootOf(id),
      agent_id: session.parent ? id : "",
      cwd: directory,
      generation,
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
    if (reply.systemMessage) tell(reply.systemMessage)
    const output = reply.hookSpecificOutput
    return output?.additionalContext ?? output?.permissionDecisionReason ?? ""
  }

  async function prompted(id, prompt) {
    const session = sessionOf(id)
    if (!session.started && !session.parent) {
      await send(id, "SessionStart", { source: session.isNew ? "startup" : "resume" })
    }
    session.started = true
    const text = await send(id, session.parent ? "SubagentStart" : "UserPromptSubmit", { prompt })
    session.prose = ""
    return text
  }

  // The one throw that is meant: it refuses the call, and the model is given the message.
  async function beforeTool(id, tool, input) {
    const reason = await send(id, "PreToolUse", { tool_name: tool, tool_input: input })
    if (reason) throw new Error(reason)
  }

  function noteTokens(id, { input, cache }) {
    sessionOf(id).tokens = input + cache.read + cache.write || sessionOf(id).tokens
  }

  // A run from the command line ends at once, and would lose its last response.
  const finish = () => Promise.all([...sessions.values()].map((session) => session.lastCall))
  return { sessionOf, send, prompted, beforeTool, noteTokens, finish }
}

async function version1({ client, directory }) {
  const { sessionOf, send, prompted, beforeTool, noteTokens, finish } = follow(
    directory,
    1,
    (message) => client.tui.showToast({ body: { message, variant: "info" } }).catch(() => {}),
  )

  const hooks = neverThrowing({
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const text = await prompted(sessionID, typed.map((part) => part.text).join("\n\n"))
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
        noteTokens(info.sessionID, info.tokens)
      } else if (type === "session.compacted") {
        await send(sessionID, "SessionStart", { source: "compact" })
      } else if (type === "session.idle") {
        await send(sessionID, "Stop", {})
      }
    },

    dispose: finish,
  })

  return {
    ...hooks,
    "tool.execute.before": (input, output) => beforeTool(input?.sessionID, input?.tool, output?.args),
  }
}

async function version2(context) {
  // Version 1 calls this too, with next to nothing.
  if (!context?.location || !context.session?.hook) return
  const { sessionOf, send, prompted, beforeTool, noteTokens, finish } = follow(
    context.location.directory,
    2,
    () => {}, // A server's plugin has no way to reach the person.
  )

  // A run from the command line may have ended before its last events reached us.
  async function catchUp(sessionID) {
    const reply = (await context.session.context({ sessionID })).findLast((m) => m.tokens)
    if (reply?.type !== "assistant") return
    noteTokens(sessionID, reply.tokens)
    const texts = reply.content.filter((part) => part.type === "text").map((part) => part.text)
    await send(sessionID, "Stop", { prose: texts.join("\n\n") })
  }

  const hooks = neverThrowing({
    prompt: async ({ sessionID, prompt }) => {
      const { parentID, tokens } = await context.session.get({ sessionID })
      Object.assign(sessionOf(sessionID), { parent: parentID, isNew: !tokens.output })
      if (tokens.output && !sessionOf(sessionID).started) await catchUp(sessionID).catch(() => {})
      const text = await prompted(sessionID, prompt.text)
      if (text) prompt.text += `\n\n${text}`
    },

    compaction: ({ sessionID }) => send(sessionID, "SessionStart", { source: "compact" }),

    afterTool: async (call) => {
      if (call.status !== "completed") return
      const { content } = call.result
      const fields = { tool_name: call.tool, tool_input: call.input, tool_response: content }
      const text = await send(call.sessionID, "PostToolUse", fields)
      if (!text) return
      const blocks = Array.isArray(content) ? content : [{ type: "text", text: content ?? "" }]
      call.result = { ...call.result, content: [...blocks, { type: "text", text }] }
    },

    event: ({ type, data }) => {
      if (!sessionOf(data.sessionID).started) return
      if (type === "session.text.ended") sessionOf(data.sessionID).prose += `${data.text}\n\n`
      else if (type === "session.step.ended") noteTokens(data.sessionID, data.tokens)
      else if (type === "session.execution.succeeded") send(data.sessionID, "Stop", {})
    },
  })

  await context.session.hook("prompt", hooks.prompt)
  await context.session.hook("compaction", hooks.compaction)
  await context.tool.hook("execute.after", hooks.afterTool)
  await context.tool.hook("execute.before", (call) => beforeTool(call.sessionID, call.tool, call.input))
  const listen = async () => {
    for await (const event of context.event.subscribe()) await hooks.event(event)
  }
  listen().catch(() => {})
  return finish
}

export default { id: "ways-runtime", server: version1, setup: version2 }
