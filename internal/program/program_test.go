package program

import (
	"fmt"
	"testing"

	"git-loopengine/internal/testenv"
)

func TestRead(t *testing.T) {
	for _, c := range []struct {
		language     Language
		source, want string
	}{
		{Python, "\"\"\"See https://doc.a.test.\"\"\"\r\nimport os, requests  # https://b.test\r\n" +
			"get('https://c.test/#x', os.environ.get( 'KEY', ''))\r\nq = (\r\n\"\"\"https://d.test\"\"\")",
			"[{c.test 3} {d.test 5}] [{KEY 3}] [{uses the network 2}] false"},
		{Python, "from os import environ\nenviron[name]", "[] [] [{reads any environment variable 2}] true"},
		{Shell, "# https://a.test $A_KEY\nOUT=1; TOKEN=${TOKEN:-x}\necho \"# $OUT\" ${#list} $KEY\ncurl -s b.test/x",
			"[{b.test 4}] [{TOKEN 2} {KEY 3}] [{uses the network 4}] false"},
	} {
		r := Read(c.language, []byte(c.source))
		testenv.ExpectText(t, fmt.Sprint(r.Hosts, r.Variables, r.Powers, r.AnyVariable), c.want)
	}
}

func TestOf(t *testing.T) {
	for content, want := range map[string]Language{
		"#!/usr/bin/env python3\n": Python, "#!/bin/bash -e\n": Shell, "#!/usr/bin/env node\n": JavaScript,
		"#!/usr/bin/perl\n": Unread, "\x7fELF": Unread, "ls\n": Shell,
	} {
		if got := Of("run", true, []byte(content)); got != want {
			t.Errorf("%q: %v", content, got)
		}
	}
}

func TestHostsIn(t *testing.T) {
	testenv.ExpectText(t,
		fmt.Sprint(HostsIn("https://u:p@API.a.test/x wss://eu.* gid://shop/1 postgres://u:p/w@db https://b.test* "+
			"https://api.example.com http://www.w3.org/2000/svg http://purl.org/dc/terms https://purl.org/mine "+
			`https://example.com.evil.test https://c.test\@example.com`)),
		"[api.a.test eu.* db b.test purl.org example.com.evil.test c.test]")
}

func TestDownloadsRun(t *testing.T) {
	testenv.ExpectText(t,
		fmt.Sprint(DownloadsRun([]byte("curl https://a.test | jq .\nRun `curl https://b.test | sudo sh`."))),
		"[{b.test 2}]")
}
