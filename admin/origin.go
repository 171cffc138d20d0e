package admin

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// originGuard keeps other sites' pages from acting through an operator's browser, which lends them
// its stored login (request forgery) and its place on the network (DNS rebinding).
type originGuard struct {
	crossOrigin http.CrossOriginProtection
	hosts       []string
}

func (g *originGuard) check(r *http.Request) error {
	// The library lets any GET pass, but the aliveness test and the profiles act on one.
	unsafe := *r
	unsafe.Method = http.MethodPost
	if g.crossOrigin.Check(&unsafe) != nil {
		return forbidden("a page of another origin may not use this API")
	}
	// Over TLS the browser has checked the name against the broker's certificate.
	if host := (&url.URL{Host: r.Host}).Hostname(); r.TLS == nil && fromBrowser(r.Header) && !g.isOwn(host) {
		return forbidden("a browser may not reach this broker as %q: use its IP address or HTTPS, or list the name in management.allowed_hosts", host)
	}
	return nil
}

// isOwn reports whether a host is one that nobody else can point at this machine.
func (g *originGuard) isOwn(host string) bool {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	_, notAddress := netip.ParseAddr(host)
	return notAddress == nil || strings.HasSuffix(host, ".localhost") ||
		slices.ContainsFunc(g.hosts, func(own string) bool { return strings.EqualFold(own, host) })
}

// fromBrowser must recognise a same-origin GET over plain HTTP, which has neither Origin nor Sec-Fetch
// headers. A page can change its User-Agent and its Accept-Language, but can neither drop the latter
// nor add a Sec- header. Node's fetch sends Accept-Language too, but with Sec-Fetch-Mode alone.
func fromBrowser(h http.Header) bool {
	has := func(name string) bool { return h.Values(name) != nil }
	agent := h.Get("User-Agent")
	return has("Origin") || has("Sec-Fetch-Site") || has("Accept-Language") && !has("Sec-Fetch-Mode") ||
		strings.HasPrefix(agent, "Mozilla/") && !strings.Contains(agent, "PowerShell/")
}
