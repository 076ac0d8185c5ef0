package gitops

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"git-loopengine/ability"
	"git-loopengine/ability/specialist"
	"git-loopengine/gitops/merge"
	"git-loopengine/internal/git"
	"git-loopengine/internal/sets"
	"git-loopengine/project"
)

// GrantRequest names scopes of a specialist or a domain.
type GrantRequest struct {
	// Kind may be empty where the name tells.
	Kind   specialist.Kind
	Name   string
	Scopes []string
}

// GrantResult says what a grant or a revoke changes, or would.
type GrantResult struct {
	Agent string          `json:"agent"`
	Kind  specialist.Kind `json:"kind"`
	Name  string          `json:"name"`
	// Changed are the scopes that come or go. Effective are those that a run has afterwards.
	Changed   []string `json:"changed"`
	Effective []string `json:"effective"`
}

// Grant adds a commit that gives scopes to a specialist or domain. It must request them, as
// committed: a grant made ahead of a request would let a later upgrade widen a run.
func (p *Plan) Grant(a *project.Agent, request GrantRequest) (*GrantResult, error) {
	a = a.In(p.Tip)
	set, _ := a.Specialists()
	grantee, err := request.find(set.Grantees())
	if err != nil {
		return nil, fmt.Errorf("%w\nif its file is there, commit it; "+
			"`git loopengine check` reports any that cannot be read", err)
	}
	requested := specialist.Implied(grantee.Scopes...)
	if foreign := sets.Without(request.Scopes, requested); len(foreign) > 0 {
		return nil, fmt.Errorf("%s does not request %s, so nothing was granted; it requests %s\n"+
			"to request more, add it to platform_scopes in %s and commit that",
			grantee.Name, strings.Join(foreign, ", "), cmp.Or(strings.Join(grantee.Scopes, ", "), "none"),
			p.in.Locator.Shown(a.Path(grantee.File)))
	}
	added := sets.Without(request.Scopes, set.Grants.Of(grantee.Kind, grantee.Name))
	return p.changeGrants(a, grantee, added, "grant %s to %s", specialist.AddScopes)
}

// Revoke adds a commit that takes scopes back: those named, or all. The grantee may be gone.
func (p *Plan) Revoke(a *project.Agent, request GrantRequest) (*GrantResult, error) {
	a = a.In(p.Tip)
	set, _ := a.Specialists()
	grantees := set.Grantees()
	for _, grant := range set.Grants {
		grantees = append(grantees, specialist.Grantee{
			Kind: grant.Kind, Identity: specialist.Identity{Name: grant.Name},
		})
	}
	grantee, err := request.find(grantees)
	if err != nil {
		return nil, err
	}
	granted := set.Grants.Of(grantee.Kind, grantee.Name)
	if len(request.Scopes) == 0 {
		request.Scopes = granted
	}
	kept := sets.Without(granted, request.Scopes)
	for _, scope := range kept {
		implied := sets.Without(specialist.Implied(scope), sets.Without(specialist.Implied(scope), request.Scopes))
		if len(implied) > 0 {
			return nil, fmt.Errorf("%s would keep %s, since %s implies it, so nothing was revoked\nrevoke both: %s",
				grantee.Name, implied[0], scope,
				specialist.GrantCommand("revoke", grantee.Kind, grantee.Name, implied[0], scope))
		}
	}
	// A slip in a scope's name must not look like a revoke that worked.
	unknown := sets.Without(request.Scopes, specialist.Implied(slices.Concat(granted, grantee.Scopes)...))
	if len(unknown) > 0 {
		return nil, fmt.Errorf("%s neither requests nor holds %s, so nothing was revoked; it holds %s",
			grantee.Name, strings.Join(unknown, ", "), cmp.Or(strings.Join(granted, ", "), "none"))
	}
	return p.changeGrants(a, grantee, sets.Without(granted, kept), "revoke %s from %s", specialist.RemoveScopes)
}

// find prefers a specialist to a domain of the same name.
func (r GrantRequest) find(grantees []specialist.Grantee) (specialist.Grantee, error) {
	grantees = slices.DeleteFunc(grantees, func(h specialist.Grantee) bool { return r.Kind != "" && h.Kind != r.Kind })
	grantee, ok := specialist.Find(grantees, r.Name)
	if !ok {
		return grantee, specialist.Unknown(cmp.Or(r.Kind, specialist.KindSpecialist), r.Name, " in the last commit",
			specialist.Names(grantees))
	}
	return grantee, nil
}

func (p *Plan) changeGrants(a *project.Agent, grantee specialist.Grantee, scopes []string, summary string,
	change func(grants []byte, kind specialist.Kind, name string, scopes []string) ([]byte, error),
) (*GrantResult, error) {
	scopes = append([]string{}, slices.Compact(slices.Sorted(slices.Values(scopes)))...)
	result := &GrantResult{Agent: a.ID, Kind: grantee.Kind, Name: grantee.Name, Changed: scopes}
	edits := git.Edits{}
	err := merge.Rewrite(a, edits, specialist.GrantsFile, func(before []byte) ([]byte, error) {
		after, err := change(before, grantee.Kind, grantee.Name, scopes)
		grants, _ := specialist.ParseGrants(after)
		result.Effective = specialist.Effective(grantee.Scopes, grants.Of(grantee.Kind, grantee.Name))
		return after, err
	})
	if err != nil {
		return nil, err
	}
	whom := grantee.Name
	if grantee.Kind == specialist.KindDomain {
		whom = "the domain " + whom
	}
	title := subject("chore", a.ID, fmt.Sprintf(summary, strings.Join(scopes, ", "), whom))
	edited, err := merge.Edit(a, edits)
	if err == nil && len(edits) > 0 {
		if err := refuseBreach(p.checker, a, edited); err != nil {
			return nil, err
		}
		p.push(step{tree: edited.Tree(), message: messageOf(title, nil, []string{ability.Trailer(keyAgent, a.ID)})})
	}
	return result, err
}
