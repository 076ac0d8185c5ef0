package hooks

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"git-loopengine/internal/git"
)

func TestLefthookConfigIsExtendedAndRestored(t *testing.T) {
	for _, config := range []string{
		"",
		"# only comments\n",
		"\ufeffpre-commit:\r\n  parallel: true\r\n",
		"pre-commit:\n  parallel: true",
		"extends:\n- base.yml # ours\nmin_version: 1\n",
		"extends:\n    # shared\n    - base.yml",
		"extends: [base.yml]\n",
		"extends: []\n",
	} {
		extended, ok := extendLefthook(config)
		again, _ := extendLefthook(extended)
		if restored := withoutLefthookJobs(extended); !ok || again != extended || restored != config {
			t.Errorf("%q became %q (%v), and then %q", config, extended, ok, restored)
		}
	}
	for _, config := range []string{"{pre-commit: {}}", "extends: base.yml\n", "a: [\n"} {
		if extended, ok := extendLefthook(config); ok {
			t.Errorf("%q became %q", config, extended)
		}
	}
}

func TestLefthookEntriesThatTheUserAddedStay(t *testing.T) {
	extended, _ := extendLefthook("")
	if rest := withoutLefthookJobs(extended + "  - mine.yml\n"); rest != lefthookKey+"\n  - mine.yml\n" {
		t.Errorf("%q", rest)
	}
}

func TestBlockGoesBelowWhatMustComeFirst(t *testing.T) {
	for _, halves := range [][2]string{
		{"", "npm test"},
		{"#!/bin/bash -e\r\n", "exit 0\r\n"},
		{"#!/usr/bin/env sh\n. \"$(dirname -- \"$0\")/_/husky.sh\"\n", "\nnpm test\n"},
	} {
		dir := t.TempDir()
		file, setup := filepath.Join(dir, "pre-commit"), &Setup{repo: &git.Repo{Top: dir}}
		if err := os.WriteFile(file, []byte(halves[0]+halves[1]), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, body := range []string{"old\n", "new\n"} {
			if err := setup.addToScript(file, checkBlock(body)); err != nil {
				t.Fatal(err)
			}
			if err := setup.Apply(); err != nil {
				t.Fatal(err)
			}
		}
		got, _ := readOptional(file)
		if want := strings.Join(halves[:], "# >>> git loopengine >>>\nnew\n# <<< git loopengine <<<\n"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
