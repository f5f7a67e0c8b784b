package api

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"inseam/storage/model"
)

// ParseProxies reads addresses and networks. "loopback" and "none" mean what they say.
func ParseProxies(list []string) ([]netip.Prefix, error) {
	var proxies []netip.Prefix
	for _, text := range list {
		network, err := netip.ParsePrefix(text)
		switch address := parseAddress(text); {
		case err == nil:
			proxies = append(proxies, network)
		case address.IsValid():
			proxies = append(proxies, netip.PrefixFrom(address, address.BitLen()))
		case text == "loopback":
			proxies = append(proxies, netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("::1/128"))
		case text != "none":
			return nil, model.Invalid.Errorf("the trusted proxy %q must be an IP address, a network such as 10.0.0.0/8, loopback or none", text)
		}
	}
	return proxies, nil
}

// clientAddress is the nearest address that is not a trusted proxy's. What lies
// beyond it in X-Forwarded-For is the client's own word.
func (c Config) clientAddress(r *http.Request) netip.Addr {
	client := parseAddress(r.RemoteAddr)
	if len(c.TrustedProxies) == 0 {
		return client
	}
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		next := parseAddress(strings.TrimSpace(hop))
		if !next.IsValid() || !slices.ContainsFunc(c.TrustedProxies, func(p netip.Prefix) bool { return p.Contains(client) }) {
			break
		}
		client = next
	}
	return client
}

// parseAddress reads an IP address, with or without a port.
func parseAddress(text string) netip.Addr {
	address, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}
