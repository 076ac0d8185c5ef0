// Package nested runs a specialist: a fresh conversation with its caller's soul, model and
// memory, and with servers and scopes of its own.
package nested

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"git-loopengine/ability/agent"
	"git-loopengine/ability/specialist"
	"git-loopengine/internal/runner/launch"
	"git-loopengine/internal/runner/memory"
	"git-loopengine/internal/runner/model"
	"git-loopengine/internal/runner/tool"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

const (
	soulFile            = "SOUL.md"
	environmentVariable = "LOOPENGINE_ENV"
)

// Committed hands use a folder of the project as the last commit has it, or nil where there is no repository.
type Committed func(ctx context.Context, projectDir, dir string, use func(fs.FS) error) error

// Caller is what a loopengine agent tells of itself through a generated tool file.
type Caller struct {
	Name     string     `json:"agent"`
	Soul     *string    `json:"soul"`
	Model    model.Spec `json:"model"`
	MaxTurns int        `json:"maxTurns"`
	Tenant   string     `json:"tenant"`
}

// Agent is an agent as it is at one moment. Load it anew for each call.
type Agent struct {
	View *specialist.View
	// Dir is absolute.
	Dir string
	// tenant is empty when it is not known.
	tenant string

	request  launch.Request
	caller   Caller
	layout   agent.Location
	config   agent.Config
	env      *agent.Env
	declared []agent.EnvVar
	rules    rules
}

// Load reads the agent of a request. The caller is zero unless a tool file made the request.
func Load(ctx context.Context, request launch.Request, caller Caller, committed Committed) (*Agent, error) {
	onDisk, _ := project.OnDisk(nil, request.ProjectDir).Agent("", request.Agent)
	layout := onDisk.Location
	if layout.Entry == "" {
		return nil, fmt.Errorf("%s has no agent %s", request.ProjectDir, request.Agent)
	}
	a := &Agent{request: request, caller: caller, layout: layout, Dir: filepath.Join(request.ProjectDir, layout.Dir)}
	var errConfig, errDeclared, err error
	a.config, errConfig = onDisk.Config()
	a.declared, errDeclared = onDisk.Declared()
	a.env, err = agent.NewEnv(request.ProjectDir, layout, a.declared)
	if err = cmp.Or(errConfig, errDeclared, err); err != nil {
		return nil, err
	}
	a.request.Limits.Turns = cmp.Or(request.Limits.Turns, caller.MaxTurns, a.config.MaxTurns,
		launch.DefaultLimits.Turns)
	work := os.DirFS(a.Dir)
	// The process's own value comes first, since a file tool can write a .env.
	environment := cmp.Or(os.Getenv(environmentVariable), a.variable(environmentVariable), "production")
	if a.tenant = request.Tenant; a.fromTool() {
		a.tenant = launch.TenantOfTool(request.ProjectDir, onDisk, caller.Tenant)
	}
	a.rules = rules{agent: cmp.Or(caller.Name, a.config.Name, layout.Name), tenant: a.tenant, environment: environment}
	return a, committed(ctx, request.ProjectDir, layout.Dir, func(head fs.FS) error {
		a.View = specialist.NewView(layout.Dir, work, head)
		return a.rules.read(path.Join(layout.Dir, agent.RulesFile), work, head)
	})
}

func (a *Agent) fromTool() bool { return a.request.Run != nil && a.request.Run.FromTool }

// MemoryTools returns the tools of the tenant's memory, or none if the tenant is not known.
func (a *Agent) MemoryTools() []tool.Tool {
	if a.tenant == "" {
		return nil
	}
	return memory.Of(a.Dir, a.tenant).Tools()
}

func readOptional(dir fs.FS, name string) ([]byte, error) {
	data, err := fs.ReadFile(dir, name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

func (a *Agent) variable(name string) string {
	value, _, _ := a.env.Lookup(name)
	return value
}

func (a *Agent) soul() (string, error) {
	if a.caller.Soul != nil {
		return *a.caller.Soul, nil
	}
	data, err := os.ReadFile(cmp.Or(a.request.SoulFile, filepath.Join(a.Dir, soulFile)))
	switch {
	case err == nil:
		data, err = text.Decode(data)
		return string(text.ToLF(data)), err
	case a.request.SoulFile != "" || !errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("reading the soul: %w", err)
	case !a.config.SystemPromptKnown:
		return "", fmt.Errorf("%s has no systemPrompt that can be read without running it; write the prompt into %s, "+
			"or pass --soul FILE",
			a.layout.Entry, path.Join(a.layout.Dir, soulFile))
	}
	return a.config.SystemPrompt, nil
}

// configured returns the model that the agent itself uses.
func (a *Agent) configured() model.Spec {
	value := func(v agent.Value) string {
		found, _, _ := a.env.LookupBy(agent.RouteProcess, v.Variable)
		return cmp.Or(found, v.Text)
	}
	c := a.config
	return cmp.Or(a.caller.Model, model.Spec{
		Provider: c.Provider, Name: c.Model, MaxTokens: int64(c.MaxTokens), BaseURL: value(c.BaseURL),
		APIKey: value(c.APIKey),
	})
}

func (a *Agent) model() (*model.Model, error) {
	own, asked := a.configured(), model.ParseSpec(a.request.Model)
	if a.request.Model == "" {
		asked = own
	}
	spec := model.Spec{
		Provider: asked.Provider, Name: asked.Name, MaxTokens: cmp.Or(a.request.MaxTokens, own.MaxTokens),
	}
	read := a.caller.Model == model.Spec{} // and not handed over by a tool file
	unsure := read && (a.config.APIKey.Computed || a.config.BaseURL.Computed && spec.TakesBaseURL())
	switch {
	case spec.Provider == "" && a.request.Model == "":
		return nil, fmt.Errorf("%s names no model that can be read without running it; give its config `model: "+
			"{ provider, model }`, or pass --model provider/name", a.layout.Entry)
	case a.request.BaseURL != "":
		spec.BaseURL = a.request.BaseURL
	case own.Provider == spec.Provider && unsure,
		own.Provider == "" && spec.TakesBaseURL() && a.config.BaseURL != agent.Value{}:
		return nil, fmt.Errorf("%s computes its model's provider, baseURL or apiKey, "+
			"so the task might go to another place than the agent's calls do, and nothing was sent; "+
			"write each as a string or as process.env.NAME, or pass --base-url", a.layout.Entry)
	case own.Provider == spec.Provider:
		if spec.APIKey = own.APIKey; spec.TakesBaseURL() {
			spec.BaseURL = own.BaseURL
		}
	}
	return model.Open(spec, a.variable)
}
