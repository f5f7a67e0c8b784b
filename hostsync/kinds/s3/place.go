package s3

import (
	"net/url"
	"regexp"
	"strings"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// place is where a host's objects are.
type place struct {
	endpoint       *url.URL // nil for Amazon
	bucket, prefix string   // a prefix is empty or ends in a slash
	// inHostName puts the bucket before the endpoint's host, and not after it.
	inHostName bool
	// namedRegion is the one in the host name of a location at Amazon.
	namedRegion string
}

// amazonHost matches Amazon's ordinary host names, with the bucket and the region if they have one.
const amazonHost = `^(?:(.+)\.)?s3(?:[.-]([a-z]{2}(?:-[a-z]+)+-\d+))?\.amazonaws\.com(?:\.cn)?$`

func locate(cfg source.Config) (p place, err error) {
	u, err := remote.ParseURL(cfg.Location, example, "s3", "https", "http")
	if err != nil {
		return p, err
	}
	addressing := cfg.Options["addressing"]
	p = place{prefix: strings.Trim(u.Path, "/"), inHostName: addressing == "host"}
	switch amazon := regexp.MustCompile(amazonHost).FindStringSubmatch(u.Host); {
	case u.User != nil:
		return p, model.Invalid.Errorf("the location holds a key; give it as the secret access_key")
	case addressing != "" && addressing != "path" && addressing != "host":
		return p, model.Invalid.Errorf("the option addressing must be path or host")
	case amazon != nil && u.Scheme != "s3":
		p.bucket, p.namedRegion = amazon[1], amazon[2]
	case u.Scheme == "s3":
		if p.bucket = u.Host; cfg.Options["endpoint"] != "" {
			if p.endpoint, err = remote.ParseURL(cfg.Options["endpoint"], "", "https", "http"); err != nil {
				return p, model.Invalid.Errorf("the option endpoint must be a URL with no password, such as https://s3.example.org")
			}
		}
	default:
		if p.endpoint = (&url.URL{Scheme: u.Scheme, Host: u.Host}); p.inHostName {
			p.bucket, p.endpoint.Host, _ = strings.Cut(u.Host, ".")
		}
	}
	if p.bucket == "" {
		p.bucket, p.prefix, _ = strings.Cut(p.prefix, "/")
	}
	if p.prefix != "" {
		p.prefix += "/"
	}
	if !isName(p.bucket) {
		return p, model.Invalid.Errorf("the location names no bucket: write %s or https://HOST/bucket/prefix", example)
	}
	return p, nil
}

// isName reports whether s is safe as part of a host name.
func isName(s string) bool {
	return remote.IsSegment(s) && url.QueryEscape(s) == s
}

func (p place) bucketURL(region string) string {
	if p.endpoint == nil {
		p.endpoint = &url.URL{Scheme: "https", Host: "s3." + region + ".amazonaws.com"}
		if strings.HasPrefix(region, "cn-") {
			p.endpoint.Host += ".cn"
		}
		// No certificate covers any other name.
		p.inHostName = !strings.ContainsAny(p.bucket, "._") && strings.ToLower(p.bucket) == p.bucket
	}
	server := p.endpoint.Host + strings.TrimRight(p.endpoint.EscapedPath(), "/")
	if p.inHostName {
		return p.endpoint.Scheme + "://" + p.bucket + "." + server
	}
	return p.endpoint.Scheme + "://" + server + "/" + p.bucket
}

func (p place) atAmazon() bool {
	return p.endpoint == nil || strings.HasSuffix(p.endpoint.Hostname(), ".amazonaws.com")
}
