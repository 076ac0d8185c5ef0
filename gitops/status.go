package gitops

import (
	"bytes"
	"errors"
	"path"
	"runtime"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability"
	"git-loopengine/ability/agent"
	"git-loopengine/ability/source"
	"git-loopengine/internal/git"
	"git-loopengine/internal/text"
)

// Status is one installed ability, as the work tree has it.
type Status struct {
	Project string `json:"project"`
	Agent   string `json:"agent"`
	source.Pin
	State  State  `json:"state"`
	Edited bool   `json:"edited"`
	Edits  []Edit `json:"edits"`
}

// State says whether the record and the trailer file agree.
type State string

// An ability that is not adopted was installed or upgraded by another installer; a leftover was removed by one.
const (
	Managed    State = "managed"
	NotAdopted State = "not adopted"
	Leftover   State = "leftover"
)

// WorkTree returns HEAD's tree with the uncommitted changes of the agents' tracked files.
func (w *Workspace) WorkTree() (git.Tree, error) {
	projects, err := w.Projects(w.Head.Tree)
	if err != nil {
		return git.Tree{}, err
	}
	dirs := make([]string, len(projects))
	for i, project := range projects {
		dirs[i] = path.Join(project, agent.AgentsDir)
	}
	var reading errgroup.Group
	reading.Go(func() error { return w.preload(dirs) })
	var unwatched []git.Uncommitted
	reading.Go(func() (err error) {
		unwatched, err = w.Repo.Unwatched(dirs...)
		return err
	})
	status, err := w.Repo.Status(dirs...)
	if err := errors.Join(err, reading.Wait()); err != nil {
		return git.Tree{}, err
	}
	// A file that is staged and unwatched is in both lists, and the disk has the last word.
	edits, err := w.Repo.OnDisk(append(status, unwatched...))
	if err != nil {
		return git.Tree{}, err
	}
	return w.Head.Tree.Edit(edits)
}

// preload reads the agents' folders and our files in them in a few round trips, rather than in thousands.
func (w *Workspace) preload(dirs []string) error {
	var ids []git.ID
	for _, dir := range dirs {
		folder, err := w.Head.Tree.Subtree(dir)
		if err != nil {
			return err
		}
		files, err := folder.Files()
		if err != nil {
			return err
		}
		for file, entry := range files {
			if _, _, shared := SharedFile(file); shared || path.Ext(file) == ability.LockSuffix {
				ids = append(ids, entry.ID)
			}
		}
	}
	return w.Repo.Preload(ids)
}

// Status reports on the abilities of one agent, or of all if agentID is "". Names narrow it down.
func (w *Workspace) Status(agentID string, names ...string) ([]Status, error) {
	root, err := w.WorkTree()
	if err != nil {
		return nil, err
	}
	agents, err := w.Agents(root, agentID)
	if err != nil {
		return nil, err
	}
	abilities, err := Abilities(agents, names...)
	if err != nil {
		return nil, err
	}
	report := make([]Status, len(abilities))
	var group errgroup.Group
	// Neighbours share an agent and wait for one parse of its files, so more run than there are cores.
	group.SetLimit(32 * runtime.NumCPU())
	for i, installed := range abilities {
		group.Go(func() (err error) {
			report[i], err = w.statusOf(installed)
			return err
		})
	}
	return report, group.Wait()
}

func (w *Workspace) statusOf(installed Installed) (status Status, err error) {
	status = Status{Project: installed.Agent.Project, Agent: installed.Agent.ID, Pin: installed.Pin(), State: Managed}
	switch {
	case installed.Entry == nil:
		status.State = Leftover
	case installed.NeedsAdoption():
		status.State = NotAdopted
		status.Edits, err = editsByRecord(installed)
	default:
		status.Edits, err = w.Edits(installed)
	}
	status.Edited, status.Edits = len(status.Edits) > 0, append([]Edit{}, status.Edits...)
	return status, err
}

// editsByRecord finds what the record's hashes can show: edits of tools and of each SKILL.md.
func editsByRecord(installed Installed) ([]Edit, error) {
	var edits []Edit
	for _, hash := range installed.Entry.ContentHashes {
		switch content, err := installed.Agent.Content(hash.Path); {
		case err != nil:
			return nil, err
		case content == nil:
			edits = append(edits, Edit{EditedFile, hash.Path, Deleted})
		case !hasHash(content, hash.SHA256):
			edits = append(edits, Edit{EditedFile, hash.Path, Modified})
		}
	}
	return edits, nil
}

// hasHash allows for git having dropped the carriage returns of the file that was hashed.
func hasHash(content []byte, recorded string) bool {
	for _, candidate := range [][]byte{content, text.ToCRLF(content)} {
		if sum, _ := ability.RecordHash(bytes.NewReader(candidate)); sum == recorded {
			return true
		}
	}
	return false
}
