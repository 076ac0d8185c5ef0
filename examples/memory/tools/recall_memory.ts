import type { ToolDefinition } from 'loopengine'
import { memory } from './save_memory.js'

export const recallMemory: ToolDefinition = {
  name: 'recall_memory',
  description: 'Lists saved facts, newest first: all of them, or those of a category, or those that hold every word of a query.',
  input_schema: { type: 'object', properties: { category: { type: 'string' }, query: { type: 'string' } } },
  execute: (input: unknown, ctx?: unknown) => memory('recall', input, ctx),
}
