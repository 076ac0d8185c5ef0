package program

import (
	"slices"
	"strings"

	"git-loopengine/internal/text"
)

var urlHost = text.Pattern(`(?i)\b(?:https?|wss?|s?ftps?|ssh|git|smtps?|imaps?|ldaps?|amqps?|mqtts?|grpcs?|tcp|nats|s3|gs|` +
	`rediss?|postgres(?:ql)?|mysql|mssql|mongodb(?:\+srv)?)://(?:[^\s/?#@\\]*@)?` +
	`([\pL\pN][\pL\pN._-]*\*?|\[[0-9a-f:.]+\])(/[a-z]*)?`)

// reservedDomains can belong to nobody (RFC 2606). A .test host can, on a private network.
var reservedDomains = []string{"example", "example.com", "example.net", "example.org", "invalid"}

// namespaces start the URLs that name a vocabulary of XML or JSON, which nobody fetches.
var namespaces = strings.Fields("www.w3.org schemas.openxmlformats.org schemas.microsoft.com schemas.xmlsoap.org " +
	"ns.adobe.com json-schema.org schema.org openoffice.org www.sitemaps.org www.idpf.org purl.org/dc " +
	"purl.oclc.org/ooxml")

// HostsIn returns the hosts of the URLs in a text, less placeholders and namespaces.
// A * in the text stands for a part that is computed.
func HostsIn(content string) (hosts []string) {
	if !strings.Contains(content, "://") {
		return nil
	}
	for _, match := range urlHost().FindAllStringSubmatch(content, -1) {
		host := strings.TrimRight(strings.ToLower(match[1]), ".")
		if known := strings.TrimSuffix(host, "*"); !strings.HasSuffix(known, ".") && !strings.HasSuffix(known, "-") {
			host = known // what is computed is probably a path
		}
		reserved := slices.ContainsFunc(reservedDomains, func(domain string) bool {
			return host == domain || strings.HasSuffix(host, "."+domain)
		})
		if !reserved && !slices.Contains(namespaces, host) && !slices.Contains(namespaces, host+match[2]) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}
