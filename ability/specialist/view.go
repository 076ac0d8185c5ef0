package specialist

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"git-loopengine/internal/finding"
)

// View is an agent's set as runs use it. Prompts come from the work tree, so that they can be
// tried out. Servers, requested scopes and grants come from the last commit, so that a tool
// which writes files cannot widen them.
type View struct {
	Work, Committed *Set

	dir                             string
	workFindings, committedFindings finding.List
}

// NewView reads an agent's folder as it is on disk and as committed. Where there is no
// repository, committed is nil and the files count as they were deployed. The view's paths start with dir.
func NewView(dir string, work, committed fs.FS) *View {
	v := &View{dir: dir}
	v.Work, v.workFindings = loadAt(dir, work)
	v.Committed, v.committedFindings = v.Work, v.workFindings
	if committed != nil {
		v.Committed, v.committedFindings = loadAt(dir, committed)
	}
	return v
}

// Problems returns the errors in the files on disk.
func (v *View) Problems() finding.List { return v.workFindings.Errors() }

// Access is what one specialist or domain may reach.
type Access struct {
	Servers []Server
	// Scopes are both requested and granted.
	Scopes []string
	// Notes say where the files on disk promise something else.
	Notes []string
}

// Grantee finds a specialist or a domain on disk.
func (v *View) Grantee(kind Kind, name string) (Grantee, error) {
	h, ok := Find(v.Work.grantees(kind), name)
	if ok {
		return h, nil
	}
	err := Unknown(kind, name, "", Names(v.Work.grantees(kind)))
	if problems := v.Problems(); len(problems) > 0 {
		err = fmt.Errorf("%w\nsome of the agent's files could not be read:\n%w", err, problems)
	}
	return h, err
}

func (s *Set) grantees(kind Kind) []Grantee {
	return slices.DeleteFunc(s.Grantees(), func(h Grantee) bool { return h.Kind != kind })
}

// Access works out what a specialist or a domain may reach. One that was never committed has
// no scopes, and may use servers that were never committed either.
func (v *View) Access(h Grantee) (Access, error) {
	var a Access
	problems := in(v.workFindings, h.File)
	committed, isCommitted := Find(v.Committed.grantees(h.Kind), h.Name)
	servers := h.Servers
	if isCommitted {
		servers = committed.Servers
		problems = in(v.committedFindings, committed.File, path.Join(v.dir, GrantsFile))
		a.Scopes = Effective(Effective(h.Scopes, committed.Scopes), v.Committed.Grants.Of(h.Kind, h.Name))
		if !slices.Equal(h.Servers, committed.Servers) || len(without(h.Scopes, committed.Scopes)) > 0 {
			a.Notes = append(a.Notes, h.File+": changes to its servers and scopes count once they are committed")
		}
	}
	for _, name := range servers {
		onDisk, isOnDisk := Find(v.Work.Servers, name)
		switch server, ok := Find(v.Committed.Servers, name); {
		case ok:
			a.Servers, problems = append(a.Servers, server), append(problems, in(v.committedFindings, server.File)...)
			if !SameServers([]Server{server}, []Server{onDisk}) {
				a.Notes = append(a.Notes, server.File+": changes count once they are committed")
			}
		case isOnDisk && !isCommitted:
			a.Servers, problems = append(a.Servers, onDisk), append(problems, in(v.workFindings, onDisk.File)...)
		case isOnDisk:
			return a, fmt.Errorf("%s uses the server %s, which the last commit lacks; commit %s",
				h.Name, name, onDisk.File)
		default: // its file may be one that does not parse
			problems = append(problems, slices.DeleteFunc(v.Problems(), func(f finding.Finding) bool {
				return !strings.HasPrefix(f.File, path.Join(v.dir, ServersDir)+"/")
			})...)
		}
	}
	if missing := without(h.Scopes, a.Scopes); len(missing) > 0 {
		next := "run: " + GrantCommand("grant", h.Kind, h.Name, missing...)
		if len(without(missing, Implied(committed.Scopes...))) > 0 { // grant takes only what is requested as committed
			next = "commit " + h.File + " and " + next
		}
		a.Notes = append(a.Notes,
			fmt.Sprintf("%s lacks %s; to allow that, %s", h.Name, strings.Join(missing, ", "), next))
	}
	return a, problems.Err()
}

// Offered returns the specialists that a host's model may pick while a domain, or none, is on.
// The second result names those that are held back until they are committed.
// The model could have written such a file itself, with a server that runs any command.
func (v *View) Offered(domain string) (offered []Specialist, held []string) {
	active, ok := Find(v.Committed.Domains, domain)
	if !ok {
		active, _ = Find(v.Work.Domains, domain)
	}
	for _, s := range v.Work.Specialists {
		_, isCommitted := Find(v.Committed.Specialists, s.Name)
		switch {
		case !isCommitted && len(s.Servers) > 0:
			held = append(held, s.File)
		case slices.Contains(active.Specialists, s.Name) ||
			!v.Work.NeedsDomain(s.Name) && !v.Committed.NeedsDomain(s.Name):
			offered = append(offered, s)
		}
	}
	return offered, held
}

func in(findings finding.List, files ...string) finding.List {
	return slices.DeleteFunc(findings.Errors(), func(f finding.Finding) bool { return !slices.Contains(files, f.File) })
}

// SameServers reports whether two lists define the same servers, however their files are written.
func SameServers(a, b []Server) bool {
	return len(Compare(&Set{Servers: a}, &Set{Servers: b})) == 0
}
