// Command git-loopengine--runtime holds the MCP and model SDKs, which would slow the start of every other command.
package main

import "git-loopengine/internal/runner"

func main() { runner.Main() }
