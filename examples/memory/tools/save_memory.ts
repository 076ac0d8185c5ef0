import { execFile } from 'node:child_process'
import { delimiter, sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { ToolDefinition } from 'loopengine'

/** Runs `git loopengine memory <action>` for the agent that has this file. The other two tools use it too. */
export function memory(action: 'save' | 'recall' | 'forget', input: unknown, ctx: unknown): Promise<string> {
  const cwd = fileURLToPath(new URL('..', import.meta.url))
  const folders = cwd.split(sep)
  const bins = folders.map((_, up) => [...folders.slice(0, -1 - up), 'node_modules', '.bin'].join(sep)).slice(0, -1)
  const env = { ...process.env, PATH: [...bins, process.env['PATH']].join(delimiter) }
  // On Windows, npm installs a script, which git can start and Node cannot.
  const windows = process.platform === 'win32'
  const args = [...(windows ? ['loopengine'] : []), 'memory', action, '--from-tool']
  // Each tenant has a memory of its own.
  const tenant = (ctx as { tenant?: string } | undefined)?.tenant
  if (tenant) args.push(`--tenant=${tenant}`)
  return new Promise((resolve, reject) => {
    execFile(windows ? 'git' : 'git-loopengine', args, { cwd, env }, (error, stdout, stderr) =>
      error ? reject(new Error(stderr.trim() || error.message)) : resolve(stdout.trimEnd()),
    )
      .stdin?.on('error', () => {})
      .end(JSON.stringify(input ?? {}))
  })
}

export const saveMemory: ToolDefinition = {
  name: 'save_memory',
  description: 'Saves one fact, under an optional category, to the memory that you and your specialists share across conversations.',
  input_schema: { type: 'object', properties: { fact: { type: 'string' }, category: { type: 'string' } }, required: ['fact'] },
  execute: (input: unknown, ctx?: unknown) => memory('save', input, ctx),
}
