// The types that abilities import from the loopengine runtime, so that tsc can check an agent without it.
export interface ToolContext {
  env: { get(name: string): string | undefined }
}

export interface ToolDefinition {
  name: string
  description: string
  input_schema: Record<string, unknown>
  execute(input: Record<string, unknown>, ctx: ToolContext): unknown
  safe?: boolean
}

export interface AgentConfig {
  name: string
  systemPrompt: string
  model: { provider: string; model?: string; maxTokens?: number }
  maxTurns?: number
  toolDescription?: string
}
