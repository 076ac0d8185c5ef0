// Package render lays out what the commands say: for a terminal, as Markdown, and for code scanning and CI.
package render

import (
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"git-loopengine/internal/finding"
	"git-loopengine/internal/text"
)

// GitHub writes workflow commands, which GitHub Actions shows as annotations.
func GitHub(w io.Writer, found finding.List) error {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	for _, f := range found {
		if _, err := fmt.Fprintf(w, "::%s file=%s,line=%d,col=%d,title=%s::%s\n",
			f.Severity, property.Replace(text.OneLine(f.File)),
			f.Line, f.Column, property.Replace(f.ID), data.Replace(text.Printable(withFix(f)))); err != nil {
			return err
		}
	}
	return nil
}

func withFix(f finding.Finding) string { return f.Message + "\nFix: " + f.Fix }

// Log is a SARIF 2.1.0 document.
type Log struct {
	Schema  string `json:"$schema"`
	Version string `json:"version"`
	Runs    []run  `json:"runs"`
}

type run struct {
	Tool struct {
		Driver struct {
			Name    string `json:"name"`
			Version string `json:"version"`
			Rules   []rule `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	ColumnKind string   `json:"columnKind"`
	Results    []result `json:"results"`
}

type rule struct {
	ID string `json:"id"`
}

type result struct {
	RuleID    string           `json:"ruleId"`
	RuleIndex int              `json:"ruleIndex"`
	Level     finding.Severity `json:"level"`
	Message   struct {
		Text string `json:"text"`
	} `json:"message"`
	Locations [1]struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				Line   int `json:"startLine"`
				Column int `json:"startColumn"`
			} `json:"region"`
		} `json:"physicalLocation"`
	} `json:"locations"`
}

// SARIF returns the findings as one run of this version of the tool.
func SARIF(found finding.List, version string) Log {
	r := run{ColumnKind: "unicodeCodePoints", Results: []result{}}
	braces := strings.NewReplacer("{", "{{", "}", "}}") // single ones would mark a placeholder
	driver := &r.Tool.Driver
	driver.Name, driver.Version, driver.Rules = "git-loopengine", version, []rule{}
	for _, f := range found {
		if !slices.Contains(driver.Rules, rule{f.ID}) {
			driver.Rules = append(driver.Rules, rule{f.ID})
		}
		each := result{RuleID: f.ID, RuleIndex: slices.Index(driver.Rules, rule{f.ID}), Level: f.Severity}
		each.Message.Text = braces.Replace(withFix(f))
		at := &each.Locations[0].Physical
		at.Artifact.URI, at.Region.Line, at.Region.Column = (&url.URL{Path: f.File}).String(), f.Line, f.Column
		r.Results = append(r.Results, each)
	}
	return Log{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []run{r}}
}
