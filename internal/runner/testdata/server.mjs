// An MCP server that misbehaves on request. Its argument says how it starts.
import { spawn } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { createInterface } from 'node:readline'

const mode = process.argv[2]
if (mode === 'crash') {
  console.error(`cannot log in with ${process.env.TOKEN}`)
  process.exit(3)
}
console.log('a banner that is not JSON')

const text = (text, isError = false) => ({ content: [{ type: 'text', text }], isError })
const tools = {
  echo: (input) => text(JSON.stringify(input)),
  big: ({ size = 5000 }) => text('é'.repeat(size)),
  fail: ({ why = 'no such bill' }) => text(why, true),
  die: () => process.exit(7),
  // Leaves behind a child and a parent that only SIGKILL ends.
  hang() {
    const stubborn = 'process.on("SIGTERM", () => {}); setTimeout(() => {}, 60000)'
    eval(stubborn)
    writeFileSync('pids', `${process.pid} ${spawn(process.execPath, ['-e', stubborn], { stdio: 'ignore' }).pid}\n`)
  },
  shell: ({ args }) =>
    new Promise((resolve) => spawn('git-loopengine', args).stderr.on('data', (said) => resolve(text(String(said), true)))),
}
const names = Object.keys(tools)
const methods = {
  initialize: ({ protocolVersion }) =>
    mode === 'mute' ? undefined : { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'odd', version: '1' } },
  'tools/list'({ cursor = '0' } = {}) {
    const next = mode === 'endless' ? 0 : Number(cursor) + 2
    const page = names.slice(Number(cursor), Number(cursor) + 2).map((name) => ({ name, inputSchema: { type: 'object' } }))
    return { tools: page, nextCursor: next < names.length ? String(next) : undefined }
  },
  'tools/call': ({ name, arguments: input }) => tools[name](input),
}
createInterface({ input: process.stdin }).on('line', async (line) => {
  const { id, method, params } = JSON.parse(line)
  const result = await methods[method]?.(params)
  if (result) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }))
})
