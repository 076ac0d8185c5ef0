// Drives `git loopengine serve` with the official TypeScript client. It is copied into the test's project.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { ElicitRequestSchema, ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js'

const [scenario, ...args] = process.argv.slice(2)
const client = new Client({ name: 'host', version: '1' }, { capabilities: { elicitation: {} } })
const questions = []
client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
  questions.push(params.message)
  return params.message.includes('yes') ? { action: 'accept', content: {} } : { action: 'decline' }
})
await client.connect(new StdioClientTransport({ command: 'git-loopengine', args: ['serve', ...args], env: process.env }))

const memory = ['forget_memory', 'recall_memory', 'save_memory']
const listed = async () => (await client.listTools()).tools.map((tool) => tool.name).filter((name) => !memory.includes(name))
async function call(name, input, options) {
  const { content, isError } = await client.callTool({ name, arguments: input }, undefined, options)
  return (isError ? 'failed: ' : '') + content[0].text
}
async function hanging(options) {
  const outcome = call('probe', { task: 'hang' }, options).catch(() => 'aborted')
  while (!existsSync('pids') || !readFileSync('pids', 'utf8').endsWith('\n')) await sleep(10)
  return { outcome }
}

const scenarios = {
  async specialist() {
    const { tools } = await client.listTools()
    assert.deepEqual(tools.map((tool) => tool.name), ['audit_bill', ...memory])
    assert.match(tools[0].description, /Use when: .*bill looks wrong/)
    assert.equal(await call('save_memory', { fact: 'Tax is 20%' }), 'Saved.')
    const steps = []
    assert.equal(await call('audit_bill', { task: 'first' }, { onprogress: ({ message }) => steps.push(message) }), 'one')
    assert.deepEqual(steps, ['starting ledger', 'turn 1', 'calling recall_memory', 'turn 2'])
    execFileSync('git-loopengine', ['revoke', 'audit_bill', 'ledger:read'])
    assert.equal(await call('audit_bill', { task: 'second' }), 'two')
    assert.match(await call('audit_bill', {}), /^failed: the task is empty/)
  },
  async domain() {
    assert.deepEqual((await client.listPrompts()).prompts.map((prompt) => prompt.name), ['billing'])
    await assert.rejects(call('correct_bill', { task: 'too early' }), /unknown tool/)
    const changed = new Promise((resolve) => client.setNotificationHandler(ToolListChangedNotificationSchema, resolve))
    const { messages } = await client.getPrompt({ name: 'billing' })
    assert.match(messages[0].content.text, /Quote amounts with their currency/)
    await changed
    assert.deepEqual(await listed(), ['audit_bill', 'correct_bill', 'ledger_list_allowed_directories', 'ledger_list_directory', 'ledger_read_text_file'])
    const bill = { path: `${process.env.LEDGER_DIR}/7.txt` }
    assert.equal(await call('ledger_read_text_file', bill), '2 + 2 = 5')
    assert.equal(await call('correct_bill', { task: 'correct 7' }), 'corrected')
    execFileSync('git-loopengine', ['revoke', '--domain', 'billing', 'ledger:read'])
    assert.match(await call('ledger_read_text_file', bill), /^failed: .*refused/)
    assert.deepEqual(await listed(), ['audit_bill', 'correct_bill'])
    execFileSync('git-loopengine', ['grant', 'billing', 'ledger:read'])
    assert.ok((await listed()).includes('ledger_read_text_file'))
    execFileSync('git-loopengine', ['revoke', 'billing'])
  },
  async preset() {
    assert.match(client.getInstructions(), /Quote amounts with their currency/)
    assert.deepEqual(await listed(), ['audit_bill', 'correct_bill'])
  },
  async approval() {
    assert.equal(await call('probe', { task: 'ask' }), 'done')
    assert.deepEqual(questions, ['Allow odd_echo {"say":"yes"}?', 'Allow odd_echo {"say":"no"}?'])
  },
  async cancel() {
    const controller = new AbortController()
    const { outcome } = await hanging({ signal: controller.signal })
    controller.abort()
    assert.equal(await outcome, 'aborted')
    const server = Number(readFileSync('pids', 'utf8').split(' ')[0])
    // Signal 0 throws once the process is gone, while this session is still open.
    await assert.rejects(async () => {
      for (let tries = 0; tries < 1000; tries++) process.kill(server, 0), await sleep(10)
    })
    assert.equal(await call('recall_memory', {}), 'No facts found.')
  },
  hangup: hanging,
}
await scenarios[scenario]()
await client.close()
