import type { ToolDefinition } from 'loopengine'
import { memory } from './save_memory.js'

export const forgetMemory: ToolDefinition = {
  name: 'forget_memory',
  description: 'Removes the saved fact that has exactly this text.',
  input_schema: { type: 'object', properties: { fact: { type: 'string' }, category: { type: 'string' } }, required: ['fact'] },
  execute: (input: unknown, ctx?: unknown) => memory('forget', input, ctx),
}
