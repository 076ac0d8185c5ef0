import type { ToolDefinition } from 'loopengine'

export const openingHours: ToolDefinition = {
  name: 'opening_hours',
  description: 'Says when the shop is open.',
  input_schema: { type: 'object', properties: {} },
  execute: async () => 'Monday to Friday, 9:00 to 17:00',
}
