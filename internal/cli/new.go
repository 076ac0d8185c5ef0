package cli

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"git-loopengine/ability/scaffold"
	"git-loopengine/internal/text"
	"git-loopengine/project"
	"git-loopengine/project/access"
)

func init() { register(newCommand) }

func newCommand(a *app) *cobra.Command {
	var name, from string
	var specialist bool
	var selection scaffold.Selection
	cmd := &cobra.Command{
		Use:     "new <dir>",
		GroupID: groupAuthor,
		Short:   "Start an ability, or package an agent's own tools and skills",
		Long: `Write a new ability that passes check and installs: a tool with its skill and
rule, or with --specialist a specialist.

With --tool or --skill it packages what an agent already has, together with the
tools' rules, the variables that they read and the npm packages that they
import. The agent is not changed, and no file in the folder is replaced.`,
		Example: `  git loopengine new ../word-count
  git loopengine new ../reviewer --specialist
  git loopengine new ../orders --from support --tool get_order --skill refunds`,
		Args: takes(1, 1),
	}
	flags := cmd.Flags()
	flags.StringVar(&name, "name", "", "the package's `name`, if not the folder's")
	flags.BoolVar(&specialist, "specialist", false, "start with a specialist instead of a tool")
	flags.StringVar(&from, "from", "", "the `agent` that has the tools and skills")
	flags.StringSliceVar(&selection.Tools, "tool", nil, "package the tool of this `name`; may be repeated")
	flags.StringSliceVar(&selection.Skills, "skill", nil, "package the skill of this `name`; may be repeated")
	_ = cmd.RegisterFlagCompletionFunc("from", a.completeAgents)
	var dryRun bool
	dryRunFlag(cmd, &dryRun)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		dir := args[0]
		start := scaffold.Starter
		switch lifting := len(selection.Tools)+len(selection.Skills) > 0; {
		case lifting && specialist:
			return usage("--specialist starts afresh, so it does not go with --tool or --skill")
		case lifting:
			start = func(name string) (*scaffold.Draft, error) { return lift(a, name, from, selection) }
		case from != "":
			return usage("say what to take from " + from + " with --tool or --skill")
		case specialist:
			start = scaffold.SpecialistStarter
		}
		draft, err := start(cmp.Or(name, scaffold.NameFor(dir)))
		if err != nil {
			return err
		}
		if err := draft.Fits(dir); err != nil {
			return err
		}
		verb := "Would create"
		if !dryRun {
			if err := draft.Write(dir); err != nil {
				return err
			}
			verb = "Created"
		}
		printDraft(a, verb, draft, dir)
		a.noteDryRun(dryRun)
		if !dryRun {
			suggestCheck(a, dir)
		}
		return nil
	}
	return cmd
}

func lift(a *app, name, agentID string, selection scaffold.Selection) (*scaffold.Draft, error) {
	if err := a.open(); err != nil {
		return nil, err
	}
	l := a.in.Locator
	from, err := l.Agent(l.Disk, agentID)
	if ambiguous, ok := errors.AsType[*project.AmbiguousError](err); ok {
		return nil, usage("say which agent with --from: " + strings.Join(ambiguous.Agents, ", "))
	} else if err != nil {
		return nil, err
	}
	selection.Project, selection.Agent = os.DirFS(l.Path(from.Project)), from.Location
	can, errAccess := access.Of(from)
	needs, errNeeds := from.EnvNeeds()
	selection.Rules, selection.Specialists, selection.EnvNeeds = can.Rules.File, can.Specialists, needs
	ignored, err := l.Repo.Worktree.IgnoredIn(from.Path(""))
	if err = cmp.Or(errAccess, errNeeds, err); err != nil {
		return nil, err
	}
	for _, at := range ignored {
		selection.Ignored = append(selection.Ignored, strings.TrimPrefix(at, from.Project+"/"))
	}
	return scaffold.Lift(name, selection)
}

func printDraft(a *app, verb string, draft *scaffold.Draft, dir string) {
	a.say("%s %s in %s:", verb, draft.Name, dir)
	for _, file := range draft.Paths() {
		a.say("  %s", file)
	}
	for _, note := range draft.Notes {
		a.note(note)
	}
}

func suggestCheck(a *app, dir string) {
	// Without ./ a folder's name would be taken for a package's.
	if dir = filepath.ToSlash(filepath.Clean(dir)); !filepath.IsAbs(dir) && !strings.HasPrefix(dir, ".") {
		dir = "./" + dir
	}
	a.hint("Run `git loopengine check %s`, then `git loopengine add` with its path in a project.", text.ShellWord(dir))
}
