package program

import (
	"slices"
	"strings"
	"sync"

	"git-loopengine/internal/text"
)

var urlHost = text.Pattern(`(?i)\b(?:https?|wss?|s?ftps?|ssh|git|smtps?|imaps?|ldaps?|amqps?|mqtts?|grpcs?|tcp|nats|` +
	`s3|gs|rediss?|postgres(?:ql)?|mysql|mssql|mongodb(?:\+srv)?)://` +
	`(?:[^\s/?#@\\]*@|[^\s/?#@\\:]+:[^\d\s*][^\s@]*@)?` + // a password may have a slash
	`([\pL\pN][\pL\pN._-]*\*?|\[[0-9a-f:.]+\])(/[a-z]*)?`)

// leadsToLink matches the end of the words before a URL that is only for somebody to read.
var leadsToLink = text.Pattern(
	`(?i)(?:\b(?:see|at|visit|docs|documentation|from|to|on|read|open|here|the):?\s+[(<]?|\]\(|[\w.] \w+: )$`)

var placeholder = text.Pattern(`(?:^|\.)(?:your|my)-?(?:domain|site|company|app|server|api)\.com$`)

// reservedDomains can belong to nobody (RFC 2606). A .test host can, on a private network.
var reservedDomains = []string{"example", "example.com", "example.net", "example.org", "invalid"}

// namespaces start the URLs that name a vocabulary of XML or JSON, which nobody fetches.
var namespaces = strings.Fields("www.w3.org schemas.openxmlformats.org schemas.microsoft.com schemas.xmlsoap.org " +
	"ns.adobe.com json-schema.org schema.org openoffice.org www.sitemaps.org www.idpf.org purl.org/dc " +
	"purl.oclc.org/ooxml")

// HostsIn returns the hosts of the URLs in a text, less placeholders, namespaces and links in sentences.
// A * in the text stands for a part that is computed.
func HostsIn(content string) (hosts []string) {
	if !strings.Contains(content, "://") {
		return nil
	}
	isCommand := sync.OnceValue(func() bool { return shellClient().MatchString(content) })
	for _, at := range urlHost().FindAllStringSubmatchIndex(content, -1) {
		if leadsToLink().MatchString(content[max(0, at[0]-20):at[0]]) && !isCommand() {
			continue
		}
		host := strings.TrimRight(strings.ToLower(content[at[2]:at[3]]), ".")
		if known := strings.TrimSuffix(host, "*"); !strings.HasSuffix(known, ".") && !strings.HasSuffix(known, "-") {
			host = known // what is computed is probably a path
		}
		reserved := slices.ContainsFunc(reservedDomains, func(domain string) bool {
			return host == domain || strings.HasSuffix(host, "."+domain)
		})
		if !reserved && !placeholder().MatchString(host) && !slices.Contains(namespaces, host) &&
			!slices.Contains(namespaces, host+content[at[3]:at[1]]) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}
