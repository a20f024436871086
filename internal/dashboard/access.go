package dashboard

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Access says who may use the dashboard.
type Access struct {
	// Password, if set, is asked for by HTTP basic authentication, with any user name.
	Password string
	// Hosts are the names that it answers to, besides localhost and IP addresses.
	Hosts []string
}

// ForBrowsers guards pages against other sites, as well as against strangers.
func (a Access) ForBrowsers(next http.Handler) http.Handler {
	return a.checkHost(http.NewCrossOriginProtection().Handler(a.checkPassword(next)))
}

// ForScrapers lets a client that has the password use any name for the host, as service discovery does.
func (a Access) ForScrapers(next http.Handler) http.Handler {
	if a.Password == "" {
		return a.checkHost(next)
	}
	return a.checkPassword(next)
}

// checkHost stops a site that has pointed its own name at this address.
func (a Access) checkHost(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := (&url.URL{Host: r.Host}).Hostname()
		isName := func(allowed string) bool { return strings.EqualFold(allowed, name) }
		if _, err := netip.ParseAddr(name); err != nil && !isName("localhost") && !slices.ContainsFunc(a.Hosts, isName) {
			http.Error(w, "The dashboard does not answer to this host name. Allow it with --http-host.", http.StatusMisdirectedRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (a Access) checkPassword(next http.Handler) http.Handler {
	if a.Password == "" {
		return next
	}
	expected := sha256.Sum256([]byte(a.Password))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		if got := sha256.Sum256([]byte(password)); subtle.ConstantTimeCompare(got[:], expected[:]) != 1 {
			w.Header().Set("WWW-Authenticate", `Basic realm="Tablebroker", charset="UTF-8"`)
			http.Error(w, "The dashboard needs its password.", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
