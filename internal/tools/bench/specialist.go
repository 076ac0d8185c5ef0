package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"git-loopengine/ability/specialist"
)

const (
	mcpRole         = "mcp"
	specialistName  = "audit_bill"
	specialistScope = "ledger:read"
	// The model gives its verdict only once it has seen the tool's answer.
	toolAnswer, verdict = "Bill 7 comes to 42.", "The bill is right."
)

var grantsFile = firstDir + "/" + specialist.GrantsFile

// specialistCases has a call of two turns and one tool call. The model and the MCP server answer
// at once, and what little they take is counted as ours.
func specialistCases() []benchCase {
	return []benchCase{newCase("A specialist call", "run", usual, func(b *bench) (contender, []peer) {
		url := b.serve(http.HandlerFunc(serveModel))
		for _, provider := range specialist.Providers {
			b.setenv(provider.URLVariable(), url)
			b.setenv(provider.KeyVariable(), "scripted")
		}
		p := b.project(usual)
		p.addSpecialist()
		p.run(grantCommand("grant")...)
		return p.reporting([]string{"run", specialistName, "Is bill 7 right?", "--agent", firstAgent}, verdict),
			[]peer{b.nodeStart(below(2))}
	})}
}

// addSpecialist commits a specialist whose MCP server is this program.
func (p *project) addSpecialist() {
	p.write(firstDir+"/specialists/"+specialistName+".yml", fmt.Sprintf(`name: %s
description: Checks one bill.
prompt_config: {developer_prompt: Work out the total again.}
mcp_servers: [ledger]
platform_scopes: [%q]
`, specialistName, specialistScope))
	p.write(firstDir+"/mcp/ledger.yml",
		fmt.Sprintf("name: ledger\ncommand: %q\nargs: [%s]\ntools: [total]\nscopes: {total: %q}\n",
			must(os.Executable()), mcpRole, specialistScope))
	p.commit("Add a specialist")
}

func grantCommand(action string) []string {
	return loopengine(action, specialistName, specialistScope, "--agent", firstAgent)
}

// serveModel answers as Anthropic's Messages API.
func serveModel(out http.ResponseWriter, r *http.Request) {
	block, stop := `{"type": "tool_use", "id": "call_1", "name": "ledger_total", "input": {}}`, "tool_use"
	if conversation, _ := io.ReadAll(r.Body); bytes.Contains(conversation, []byte(toolAnswer)) {
		block, stop = fmt.Sprintf(`{"type": "text", "text": %q}`, verdict), "end_turn"
	}
	out.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(out, `{"type": "message", "role": "assistant", "content": [%s], "stop_reason": %q}`, block, stop)
}

// serveMCP has fixed answers. A server made with the SDK would add its start-up to our time.
func serveMCP(in io.Reader, out io.Writer) error {
	results := map[string]string{
		"initialize": `{"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, ` +
			`"serverInfo": {"name": "ledger", "version": "1"}}`,
		"tools/list": `{"tools": [{"name": "total", "inputSchema": {"type": "object"}}]}`,
		"tools/call": fmt.Sprintf(`{"content": [{"type": "text", "text": %q}]}`, toolAnswer),
	}
	for requests := json.NewDecoder(in); ; {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		if err := requests.Decode(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		answer := `"error": {"code": -32601, "message": "no such method"}`
		if result, known := results[request.Method]; known {
			answer = `"result": ` + result
		}
		if request.ID != nil {
			fmt.Fprintf(out, "{\"jsonrpc\": \"2.0\", \"id\": %s, %s}\n", request.ID, answer)
		}
	}
}
