import type { ToolDefinition } from 'loopengine'
import { openingHours } from './opening_hours.js'

export const tools: ToolDefinition[] = [openingHours]
