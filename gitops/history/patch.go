package history

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/source"
	"git-loopengine/gitops"
	"git-loopengine/internal/files"
	"git-loopengine/internal/git"
	"git-loopengine/internal/merging"
	"git-loopengine/internal/npm/npmspec"
	"git-loopengine/internal/sets"
	"git-loopengine/internal/text"
	"git-loopengine/project"
)

// Patch is an ability's local edits, for its own repository.
type Patch struct {
	Subject
	Version string `json:"version"`
	// Files are the paths that it changes there.
	Files []string `json:"files"`
	// Notes say what was left out, and what the user should mend before sending it.
	Notes []string `json:"notes"`
	// Mail is for `git am`. It is "" if there is nothing to send.
	Mail string `json:"mail"`
}

type patcher struct {
	*Patch
	repo      *git.Repo
	formatter project.Formatter
	installed project.Ability
	// pkg is nil if the source cannot be reached, and unreachable then says why.
	pkg         *source.Package
	unreachable string
	// dir is the package's folder in its repository.
	dir      string
	from, to git.Edits
}

// MakePatch writes an ability's edits with the package's own paths. The message may be "".
func MakePatch(ctx context.Context, in *gitops.Installer, installed project.Ability, message string) (*Patch, error) {
	installed, err := in.Adopted(ctx, installed)
	if err != nil {
		return nil, err
	}
	patch := &Patch{
		Subject: SubjectOf(installed), Version: installed.Lock.Version, Files: []string{}, Notes: []string{},
	}
	edits, err := installed.Edits(in.Formatter.Ignore(ctx, installed))
	if err != nil || len(edits) == 0 {
		return patch, err
	}
	if err := in.Sources.RestoreBase(ctx, installed, ""); err != nil {
		return nil, err
	}
	p := &patcher{
		Patch: patch, repo: in.Locator.Repo, formatter: in.Formatter, installed: installed, from: git.Edits{},
		to: git.Edits{},
	}
	if p.pkg, err = in.Sources.Of(installed.Agent.Project).FetchPinned(ctx, installed.Lock.Pin); err != nil {
		p.unreachable, _, _ = strings.Cut(err.Error(), "\n")
	}
	p.dir = p.packageDir()
	if err := p.addEdits(edits); err != nil {
		return nil, err
	}
	return patch, p.write(message)
}

func (p *patcher) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// packageDir returns the package's folder in its repository: from a git spec, else from package.json's "repository".
func (p *patcher) packageDir() string {
	if spec, err := npmspec.Parse(p.installed.Lock.Spec); err == nil && spec.Kind == npmspec.Git {
		return spec.Subdir
	}
	var manifest struct{ Repository struct{ Directory string } }
	if json.Unmarshal(p.decoded(ability.PackageFile), &manifest) != nil ||
		!filepath.IsLocal(manifest.Repository.Directory) {
		return ""
	}
	return manifest.Repository.Directory
}

// published returns a file of the package, or nil if that cannot be had.
func (p *patcher) published(name string) []byte {
	if p.pkg == nil {
		return nil
	}
	file, found := p.pkg.File(path.Clean(name))
	if !found {
		return nil
	}
	data, _ := file.Bytes() // nil, like a package that cannot be had
	return data
}

func (p *patcher) decoded(name string) []byte {
	data, _ := text.Decode(p.published(name))
	return data
}

func (p *patcher) addEdits(edits []project.Difference) error {
	moved := map[string]bool{}
	var own []project.Difference
	for _, edit := range edits {
		i := slices.IndexFunc(p.installed.Lock.Files, func(file ability.File) bool {
			return file.Installed == edit.Name
		})
		switch {
		case edit.Kind == project.RulePart:
		case edit.Kind == project.IndexPart:
			p.note("left out the index entry of %s: a package has no index", edit.Name)
		case edit.Kind == project.MCPPart:
			p.note(`left out the MCP block: if the package should have it, edit "mcp" in its %s`, ability.ManifestFile)
		case edit.Change == project.Added:
			own = append(own, edit)
		case i < 0:
			return fmt.Errorf("%s cannot be read, so its edits are not known\nrun `git loopengine check`",
				p.installed.Agent.Path(edit.Name))
		case p.installed.Lock.Files[i].Generated():
			p.note("left out %s: it is generated for a specialist, and is not in the package", edit.Name)
		default:
			at, err := p.addFile(p.installed.Lock.Files[i], edit)
			if err != nil {
				return err
			}
			moved[at] = true
		}
	}
	for _, edit := range own {
		if !moved[p.installed.Agent.Path(edit.Name)] {
			if err := p.addOwnFile(edit); err != nil {
				return err
			}
		}
	}
	if slices.ContainsFunc(edits, func(edit project.Difference) bool { return edit.Kind == project.RulePart }) {
		return p.addRules()
	}
	return nil
}

// addFile returns where the user has the file now.
func (p *patcher) addFile(file ability.File, edit project.Difference) (string, error) {
	repo, base := p.repo, project.FileEntry(file)
	ours, at, err := ourVersion(p.installed.Agent, edit)
	if err != nil {
		return "", err
	}
	original := p.published(file.Published)
	if original == nil {
		if original, err = repo.Blob(base.ID); err != nil {
			return "", err
		}
	}
	to := path.Join(p.dir, file.Published)
	p.from[to] = git.Entry{Mode: base.Mode, ID: repo.PutBlob(original)}
	if !ours.IsFile() {
		if path.Dir(file.Installed) == ability.ToolsDir || path.Base(file.Installed) == ability.SkillFile {
			p.note("the patch deletes %s; take it out of %s too", file.Published, ability.ManifestFile)
		}
		return at, nil
	}
	content, err := p.content(at, ours)
	if err != nil {
		return "", err
	}
	ours.ID = repo.PutBlob(content)
	if ours, err = p.unformatted(file, at, base, ours); err != nil {
		return "", err
	}
	// Git or an editor may have changed the line ends.
	p.to[to], err = project.InStyleOf(p.repo, p.from[to], ours)
	return at, err
}

// unformatted returns the user's file less what their formatter did, where the two can be told apart.
func (p *patcher) unformatted(file ability.File, at string, base, ours git.Entry) (git.Entry, error) {
	repo := p.repo
	base, err := project.InStyleOf(p.repo, ours, base)
	if err != nil {
		return ours, err
	}
	formatted, err := p.formatter.FormatSides(p.installed.Agent, git.Stages{Path: at, Base: base, Ours: ours})
	if err != nil || formatted.Base == base {
		return ours, err
	}
	var sides merging.Sides
	for side, entry := range map[*[]byte]git.Entry{&sides.Base: formatted.Base, &sides.Ours: ours,
		&sides.Theirs: base} {
		if *side, err = repo.Blob(entry.ID); err != nil {
			return ours, err
		}
	}
	merged, err := repo.MergeLines(sides, merging.Labels{Ours: "edited", Base: "formatted", Theirs: "published"})
	if len(merged.Conflicts) > 0 {
		p.note("%s includes your formatter's changes, because they touch the lines that you edited", file.Published)
	} else {
		ours.ID = repo.PutBlob(merged.Text)
	}
	return ours, err
}

// content reads from the disk what the repository keeps only a Git LFS pointer to.
func (p *patcher) content(at string, entry git.Entry) ([]byte, error) {
	data, err := p.repo.Blob(entry.ID)
	if err == nil && bytes.HasPrefix(data, []byte("version https://git-lfs.")) {
		return os.ReadFile(p.repo.Path(at))
	}
	return data, err
}

// addOwnFile puts a file that the user added to a skill into the package's folder of that skill.
func (p *patcher) addOwnFile(edit project.Difference) error {
	ours, at, err := ourVersion(p.installed.Agent, edit)
	if err != nil {
		return err
	}
	if !ours.IsFile() {
		p.note("left out %s: a package holds only regular files", edit.Name)
		return nil
	}
	data, err := p.content(at, ours)
	for _, file := range p.installed.Lock.Files {
		dir, isSkill := strings.CutSuffix(file.Installed, "/"+ability.SkillFile)
		if isSkill && files.Within(edit.Name, dir) {
			p.to[path.Join(p.dir, path.Dir(file.Published), edit.Name[len(dir):])] = git.Entry{
				Mode: ours.Mode, ID: p.repo.PutBlob(data),
			}
			break
		}
	}
	return err
}

func (p *patcher) write(message string) error {
	repo := p.repo
	from, err := repo.Tree("").Edit(p.from)
	if err != nil {
		return err
	}
	to, err := repo.Tree("").Edit(p.to)
	if err != nil {
		return err
	}
	for _, file := range sets.SortedKeys(p.from, p.to) {
		if p.from[file] != p.to[file] {
			p.Files = append(p.Files, file)
		}
	}
	diff, err := repo.BinaryPatch(from, to)
	if err != nil || len(diff) == 0 {
		return err
	}
	author, err := repo.Author()
	if err != nil {
		return err
	}
	if message = strings.TrimSpace(message); message == "" {
		message = fmt.Sprintf("Take in local edits\n\nThey were made against %s %s.",
			text.OneLine(p.Ability), text.OneLine(p.Version))
	}
	p.Mail = mailOf(author, message, diff)
	return nil
}
