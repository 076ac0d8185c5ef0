package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"git-loopengine/ability/actauth"
	"git-loopengine/internal/render"
	"git-loopengine/project"
	"git-loopengine/project/access"
)

func init() { register(explainCommand) }

func explainCommand(a *app) *cobra.Command {
	var agentID, scope, arguments string
	cmd := &cobra.Command{
		Use:     "explain [<tool>]",
		GroupID: groupGuard,
		Short:   "Say what an agent may do, and by which rule",
		Long: `Print the decision for a tool, the rule that won, the rules that lost and why, and
the ability and commit that each came from. With no tool, print the table of
tools against scopes. For a specialist, also print its prompt, servers and scopes.

With --args it decides one call; without, it shows each range of arguments.
Without --scope, a call is in default/$LOOPENGINE_ENV, or else default/production.`,
		Example: `  git loopengine explain
  git loopengine explain refund_order --scope acme/staging
  git loopengine explain refund_order --args '{"amount": 300}'`,
		Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := actauth.CheckScope(scope); err != nil && cmd.Flags().Changed("scope") {
				return usageError{err}
			}
			call := actauth.Call{Tool: strings.Join(args, ""), Scope: scope}
			if cmd.Flags().Changed("args") {
				var err error
				if call.Arguments, err = actauth.ParseArguments([]byte(arguments)); err != nil {
					return usage(`--args takes a JSON object, such as '{"amount": 300}': ` + err.Error())
				} else if len(args) == 0 {
					return usage("--args needs a tool")
				}
			}
			l, err := project.Open(a.ctx, ".")
			if err != nil {
				return err
			}
			defer l.Close()
			agents, err := access.Explainers(l, agentID)
			if err != nil {
				return err
			}
			e := explainer{a, l.Shown}
			if len(args) == 0 {
				return e.tables(agents, scope)
			}
			return e.call(agents, call)
		},
	}
	cmd.Flags().StringVar(&scope, "scope", "", "the call's `tenant/env`")
	cmd.Flags().StringVar(&arguments, "args", "", "the call's arguments, as a `JSON` object")
	a.agentFlag(cmd, &agentID)
	a.jsonFlag(cmd)
	return cmd
}

// explainer prints explanations, with paths as the user would type them.
type explainer struct {
	*app
	shown func(string) string
}

func (e explainer) call(agents []*access.Explainer, asked actauth.Call) error {
	agent, err := access.WithTool(agents, asked.Tool)
	if err != nil {
		return err
	}
	call, err := agent.Call(asked)
	if err != nil {
		return err
	}
	if e.json {
		return writeJSON(e.stdout, call)
	}
	if call.InnerOnly {
		e.say("%s in %s, for a specialist of %s: %s",
			e.style.Bold(call.Tool), call.Scope, call.Agent, decisions(e.app, call.Decisions))
	} else {
		e.say("%s in %s, for %s: %s", e.style.Bold(call.Tool), call.Scope, call.Agent, decisions(e.app, call.Decisions))
	}
	if call.BuiltIn {
		e.say("\nThis tool is built into the runtime, and no rule gates it.")
	}
	e.printRanges(call.Ranges)
	e.printRules(call)
	if len(call.Table) > 1 && !call.InnerOnly {
		e.say("\nIn every scope (a call takes the last row that matches):")
		var rows [][]render.Styled
		for _, c := range call.Table {
			rows = append(rows, []render.Styled{render.Cell(c.Scope), decisions(e.app, c.Decisions)})
		}
		e.table("  ", rows)
	}
	for _, use := range call.Inside {
		e.say("\nInside the %s %s: %s", use.Kind, use.Grantee, e.inner(use.InnerTool))
	}
	if call.Grantee != nil {
		e.printGrantee(*call.Grantee, true)
	}
	if len(call.Near) > 0 {
		e.hint("note: the agent's files name no such tool; did you mean %s?", strings.Join(call.Near, " or "))
	} else if !call.Known {
		e.hint("note: the agent's files name no such tool")
	}
	e.printCaveats(call.Caveats)
	return nil
}

func (e explainer) printRanges(ranges []actauth.Range) {
	var rows [][]render.Styled
	for _, r := range ranges {
		rows = append(rows, []render.Styled{render.Cell(r.Arguments), decisions(e.app, r.Decisions)})
	}
	if len(rows) > 0 {
		e.say("\nBy its arguments:")
		e.table("  ", rows)
	}
}

func (e explainer) printRules(call access.Call) {
	verb := "Wins"
	if len(call.Winners) > 1 || len(call.Winners) > 0 && call.Default != nil {
		verb = "May win"
	}
	for _, rule := range call.Winners {
		e.printRule(verb, rule)
	}
	switch d := call.Default; {
	case d != nil && d.Line > 0:
		e.say("\n%s: the default, %s\n  at %s:%d", verb, d.Decision, e.shown(d.File), d.Line)
		e.printCommit("set in", d.Commit)
	case d != nil:
		e.say("\n%s: the default, %s, since %s sets none", verb, d.Decision, e.shown(d.File))
	}
	if verb != "Wins" && len(call.Ranges) == 0 {
		e.say("\nIt is not known which: the runtime may take [ ] literally, " +
			"and may compare a text with a number.")
	}
	for _, rule := range call.Losers {
		e.printRule("Loses", rule)
	}
}

func (e explainer) printRule(verb string, rule access.Rule) {
	name, says := rule.Name, fmt.Sprintf("%s in %s", rule.Decision, rule.Scope)
	if name == "" {
		name = "a rule without a name"
	}
	if rule.When != "" {
		says += " when " + rule.When
	}
	e.say("\n%s: %s, %s", verb, name, says)
	if rule.Why != "" {
		e.say("  because %s", rule.Why)
	}
	origin := "hand-written"
	if rule.Ability != "" {
		origin = "from " + rule.Ability + " " + rule.Version
	}
	if rule.Edited {
		origin += ", edited by hand"
	}
	e.say("  at %s:%d, %s", e.shown(rule.File), rule.Line, origin)
	e.printCommit("added in", rule.Commit)
	e.printCommit("changed in", rule.Changed)
	if rule.Uncommitted && rule.Commit != nil {
		e.say("  changed since, and not committed")
	} else if rule.Uncommitted {
		e.say("  not committed")
	}
}

func (e explainer) printCommit(what string, commit *access.Commit) {
	if commit != nil {
		e.say("  %s %s %s", what, e.style.Yellow(commit.ID.Short()), commit.Subject)
	}
}

func (e explainer) printCaveats(caveats []string) {
	for _, caveat := range caveats {
		e.hint("note: %s", caveat)
	}
}
