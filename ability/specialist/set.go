package specialist

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
	"git-loopengine/internal/yamldoc"
)

// Set is everything that one agent defines, installed or written by hand.
type Set struct {
	Specialists []Specialist `json:"specialists"`
	Domains     []Domain     `json:"domains"`
	Servers     []Server     `json:"servers"`
	Grants      Grants       `json:"grants"`
}

type definition interface{ identity() Identity }

// IsDefinition reports whether Load reads a file of this name. Other files may lie beside
// definitions, such as a local server's code and its package.json.
func IsDefinition(name string) bool {
	extension := strings.ToLower(path.Ext(name))
	return (extension == ".yml" || extension == ".yaml") && !strings.HasPrefix(path.Base(name), ".")
}

// Load reads an agent's folder. The set is never nil, and leaves out files that do not parse.
// The files of the findings are relative to the folder.
func Load(agentDir fs.FS) (*Set, finding.List) { return loadAt("", agentDir) }

// loadAt is Load with prefix put before each file's path.
func loadAt(prefix string, agentDir fs.FS) (*Set, finding.List) {
	l := &loader{dir: agentDir, prefix: prefix}
	set := &Set{
		Specialists: loadDir(l, KindSpecialist, SpecialistsDir, ParseSpecialist, func(s *Specialist) *Identity {
			return &s.Identity
		}),
		Domains: loadDir(l, KindDomain, DomainsDir, ParseDomain, func(d *Domain) *Identity { return &d.Identity }),
		Servers: loadDir(l, KindServer, ServersDir, ParseServer, func(s *Server) *Identity { return &s.Identity }),
	}
	if data, ok := l.read(KindGrant, GrantsFile); ok {
		grants, findings := ParseGrants(data)
		set.Grants, l.findings = grants, append(l.findings, findings.In(l.file)...)
	}
	servers, specialists := aliases(set.Servers), aliases(set.Specialists)
	for i, s := range set.Specialists {
		set.Specialists[i].Servers = l.about(KindSpecialist, s.File).link(s.Servers, s.serversAt, KindServer,
			ServersDir, servers)
	}
	for i, d := range set.Domains {
		set.Domains[i].Servers = l.about(KindDomain, d.File).link(d.Servers, d.serversAt, KindServer,
			ServersDir, servers)
		set.Domains[i].Specialists = l.link(d.Specialists, d.specialistsAt, KindSpecialist, SpecialistsDir, specialists)
	}
	l.checkGrants(set)
	return set, l.findings
}

type loader struct {
	reader
	dir    fs.FS
	prefix string
}

// about sets the file that the next findings concern.
func (l *loader) about(kind Kind, file string) *loader {
	l.kind, l.file = kind, file
	return l
}

func (l *loader) read(kind Kind, name string) (data []byte, ok bool) {
	file, err := l.dir.Open(name)
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, yamldoc.MaxSize+1))
	}
	return data, l.about(kind, path.Join(l.prefix, name)).readable(err)
}

func (l *loader) readable(err error) bool {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.fail("unreadable", fileStart, "make it readable, or move it away", "%v", err)
	}
	return err == nil
}

func loadDir[T definition](
	l *loader, kind Kind, dir string, parse func([]byte) (T, finding.List), identity func(*T) *Identity,
) []T {
	if info, err := fs.Stat(l.dir, dir); !l.about(kind, path.Join(l.prefix, dir)).readable(err) || !info.IsDir() {
		return nil
	}
	entries, err := fs.ReadDir(l.dir, dir)
	l.readable(err)
	var items []T
	first := map[string]Identity{}
	for _, entry := range entries {
		file := path.Join(dir, entry.Name())
		if entry.IsDir() || !IsDefinition(file) {
			continue
		}
		data, ok := l.read(kind, file)
		if !ok {
			continue
		}
		item, findings := parse(data)
		if l.findings = append(l.findings, findings.In(l.file)...); findings.Err() != nil {
			continue
		}
		id := identity(&item)
		id.File = l.file
		if other, taken := first[fold(id.Name)]; taken {
			for _, pair := range [][2]Identity{{other, *id}, {*id, other}} {
				l.about(kind, pair[0].File).fail("duplicate", pair[0].nameAt, "rename or delete one of them",
					"%s also defines the %s %s", pair[1].File, kind, id.Name)
			}
			continue
		}
		first[fold(id.Name)] = *id
		items = append(items, item)
	}
	return items
}

// fold makes the spellings of one name equal.
func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "-", "_")) }

// stem reduces a module path or a pkg: reference, as Nenjo writes them, to its last name.
func stem(reference string) string {
	last := reference[strings.LastIndexAny(reference, "/:#")+1:]
	if IsDefinition(last) {
		last = strings.TrimSuffix(last, path.Ext(last))
	}
	return fold(last)
}

// aliases maps each way to refer to a definition to its name. A name beats a slug or a file's name.
func aliases[T definition](items []T) map[string]string {
	names := map[string]string{}
	for _, item := range items {
		id := item.identity()
		names[stem(id.File)], names[fold(id.slug)] = id.Name, id.Name
	}
	for _, name := range Names(items) {
		names[fold(name)] = name
	}
	delete(names, "")
	return names
}

// link turns references into names.
func (l *loader) link(references []string, p position, kind Kind, dir string, names map[string]string) []string {
	linked := slices.Clone(references)
	for i, reference := range references {
		if name, ok := names[stem(reference)]; ok {
			linked[i] = name
		} else {
			l.fail("unknown-"+string(kind), p, fmt.Sprintf("define it in %s/, or correct the name", dir),
				"there is no %s %q", kind, reference)
		}
	}
	return unique(linked)
}

func (l *loader) checkGrants(set *Set) {
	granted, requested := map[string]bool{}, map[string]bool{}
	for _, g := range set.Grants {
		for _, g.Scope = range Implied(g.Scope) {
			granted[g.key()] = true
		}
	}
	for _, h := range set.Grantees() {
		for _, scope := range Implied(h.Scopes...) {
			requested[Grant{Kind: h.Kind, Name: h.Name, Scope: scope}.key()] = true
		}
		missing := slices.DeleteFunc(slices.Clone(h.Scopes), func(scope string) bool {
			return granted[Grant{Kind: h.Kind, Name: h.Name, Scope: scope}.key()]
		})
		if len(missing) > 0 {
			l.about(h.Kind, h.File).warn("not-granted", h.scopesAt,
				"if it should have that, run: "+GrantCommand("grant", h.Kind, h.Name, missing...),
				"%s requests %s, which nobody has granted", h.Name, strings.Join(missing, ", "))
		}
	}
	for _, g := range set.Grants {
		if !requested[g.key()] {
			l.about(KindGrant, path.Join(l.prefix, GrantsFile)).warn("unused", at(g.node),
				"run: "+GrantCommand("revoke", g.Kind, g.Name, g.Scope),
				"no %s %s requests %s; the grant would take effect as soon as one did", g.Kind, g.Name, g.Scope)
		}
	}
}

// GrantCommand spells the command line that grants or revokes scopes.
func GrantCommand(verb string, kind Kind, name string, scopes ...string) string {
	if kind == KindDomain {
		verb += " --domain"
	}
	return "git loopengine " + verb + " " + name + " " + strings.Join(scopes, " ")
}

// Grantee is what specialists and domains have in common: they request servers and scopes.
type Grantee struct {
	Kind Kind `json:"kind"`
	Identity
	Reach
}

// Grantees returns the specialists, then the domains.
func (s *Set) Grantees() []Grantee {
	var grantees []Grantee
	for _, item := range s.Specialists {
		grantees = append(grantees, Grantee{KindSpecialist, item.Identity, item.Reach})
	}
	for _, item := range s.Domains {
		grantees = append(grantees, Grantee{KindDomain, item.Identity, item.Reach})
	}
	return grantees
}

// Names returns the names of specialists, domains or servers.
func Names[T definition](items []T) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = item.identity().Name
	}
	return names
}

// Find returns the specialist, domain or server of a name, spelled with hyphens or underscores.
func Find[T definition](items []T, name string) (found T, ok bool) {
	for _, item := range items {
		if fold(item.identity().Name) == fold(name) {
			return item, true
		}
	}
	return found, false
}

// Unknown is the error for a specialist or domain that is not among names. Where may be empty.
func Unknown(kind Kind, name, where string, names []string) error {
	return text.Unknown(string(kind), name, where, names,
		fmt.Sprintf("install one with `git loopengine add <spec>`, or write one in the agent's %ss/ folder", kind))
}
