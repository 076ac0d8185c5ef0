package git

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Commit is a commit as stored.
type Commit struct {
	ID      ID
	Tree    Tree
	Parents []ID
	Author  Signature
	Message string
}

// Signature says who wrote a commit, and when.
type Signature struct {
	Name  string    `json:"name"`
	Email string    `json:"email"`
	When  time.Time `json:"date"`
}

// Subject returns the message's first line.
func (c Commit) Subject() string {
	subject, _, _ := strings.Cut(c.Message, "\n")
	return subject
}

// Commit reads the commit that a revision names, through any tag.
func (o *Objects) Commit(revision string) (Commit, error) {
	object, err := o.Read(revision)
	if err == nil && object.Kind == KindTag {
		object, err = o.Read(string(object.ID) + "^{}")
	}
	if err != nil {
		return Commit{}, err
	}
	if object.Kind != KindCommit {
		return Commit{}, fmt.Errorf("%s is a %s, not a commit", revision, object.Kind)
	}
	headers, message, _ := strings.Cut(string(object.Data), "\n\n")
	commit := Commit{ID: object.ID, Message: message}
	for line := range strings.SplitSeq(headers, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			commit.Tree = o.Tree(ID(value))
		case "parent":
			commit.Parents = append(commit.Parents, ID(value))
		case "author":
			commit.Author = parseSignature(value)
		}
	}
	return commit, nil
}

// parseSignature leaves out what it cannot read: old histories hold malformed dates.
func parseSignature(ident string) Signature {
	name, rest, _ := strings.Cut(ident, "<")
	email, date, _ := strings.Cut(rest, "> ")
	seconds, offset, _ := strings.Cut(date, " ")
	unix, _ := strconv.ParseInt(seconds, 10, 64)
	zone, _ := time.Parse("-0700", offset)
	return Signature{Name: strings.TrimSpace(name), Email: email, When: time.Unix(unix, 0).In(zone.Location())}
}

// putCommit adds an unsigned commit.
func (o *Objects) putCommit(tree Tree, parents []ID, author, committer, message string) ID {
	var data strings.Builder
	fmt.Fprintf(&data, "tree %s\n", tree.ID)
	for _, parent := range parents {
		fmt.Fprintf(&data, "parent %s\n", parent)
	}
	fmt.Fprintf(&data, "author %s\ncommitter %s\n\n%s", author, committer, message)
	return o.put(KindCommit, []byte(data.String()), append([]ID{tree.ID}, parents...))
}
