package device

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/coder/websocket"

	"inseam/storage/model"
)

// Path is where a server takes links. A GET that asks for no WebSocket only tests
// the credential.
const Path = "/link"

const (
	protocol = "3"
	// offerHeader has the Offer. protocolHeader marks a reply as a server's own, and
	// not a proxy's; hostHeader has the address of the folder's host.
	offerHeader    = "Inseam-Offer"
	protocolHeader = "Inseam-Link"
	hostHeader     = "Inseam-Host"

	minKey        = 26
	handshakeWait = 20 * time.Second
)

// Offer is what a device says of one folder when it connects.
type Offer struct {
	// Folder is its path, as it was approved.
	Folder string
	// Key is a secret that outlasts the credential. By it a folder that is approved
	// again finds its host, and no other device does.
	Key      string
	Writable bool
}

func (o Offer) header(token string) http.Header {
	values := url.Values{"protocol": {protocol}, "folder": {o.Folder}, "key": {o.Key}, "writable": {strconv.FormatBool(o.Writable)}}
	return http.Header{"Authorization": {"Bearer " + token}, offerHeader: {values.Encode()}}
}

// ReadOffer returns the offer in a request for Path.
func ReadOffer(r *http.Request) (Offer, error) {
	values, err := url.ParseQuery(r.Header.Get(offerHeader))
	o := Offer{Folder: values.Get("folder"), Key: values.Get("key"), Writable: values.Get("writable") == "true"}
	if err != nil || values.Get("protocol") != protocol || len(o.Key) < minKey {
		return o, model.Invalid.Errorf("this is for `inseam link`, of the same release as the server")
	}
	return o, nil
}

// Refuse turns a device away. After Forbidden it needs a new approval, after
// Invalid it gives up, and after anything else it tries again.
func Refuse(w http.ResponseWriter, err error) {
	status := http.StatusServiceUnavailable
	switch model.KindOf(err) {
	case model.Forbidden:
		status = http.StatusUnauthorized
		w.Header().Set("WWW-Authenticate", "Bearer")
	case model.Invalid:
		status = http.StatusBadRequest
	}
	w.Header().Set(protocolHeader, protocol)
	http.Error(w, err.Error(), status)
}

// Accept answers an offer with its host's address. It returns nil where no
// connection follows.
func Accept(w http.ResponseWriter, r *http.Request, host model.Address) net.Conn {
	w.Header().Set(protocolHeader, protocol)
	w.Header().Set(hostHeader, host.String())
	if r.Header.Get("Upgrade") == "" {
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
	socket, err := websocket.Accept(w, r, nil)
	if err != nil {
		return nil // It has answered.
	}
	return streamOf(socket)
}

// stream is a WebSocket as bytes. It closes without the handshake, which a peer
// that is asleep would never finish.
type stream struct {
	net.Conn
	socket *websocket.Conn
}

func streamOf(socket *websocket.Conn) net.Conn {
	return stream{websocket.NetConn(context.Background(), socket, websocket.MessageBinary), socket}
}

func (s stream) Close() error { return s.socket.CloseNow() }

// dial connects a folder, and returns the address of its host.
func (c *Client) dial(ctx context.Context, header http.Header) (net.Conn, string, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeWait)
	defer cancel()
	socket, reply, err := websocket.Dial(ctx, c.Server+Path, &websocket.DialOptions{HTTPClient: c.http, HTTPHeader: header})
	switch {
	case err == nil:
		return streamOf(socket), printable(reply.Header.Get(hostHeader)), nil
	case reply != nil:
		return nil, "", refusal(reply)
	}
	return nil, "", unreachable(err)
}

// needsApproval reports whether the server says that a credential needs a new approval.
func (c *Client) needsApproval(ctx context.Context, header http.Header) bool {
	ctx, cancel := context.WithTimeout(ctx, handshakeWait)
	defer cancel()
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, c.Server+Path, nil)
	if err != nil {
		return false
	}
	r.Header = header
	reply, err := c.http.Do(r)
	if err != nil {
		return false
	}
	defer reply.Body.Close()
	return errors.Is(refusal(reply), model.Forbidden)
}

func refusal(reply *http.Response) error {
	if reply.Header.Get(protocolHeader) == "" {
		return model.Unavailable.Errorf("the answer was %d %s, and not an inseam server's own", reply.StatusCode, http.StatusText(reply.StatusCode))
	}
	body, _ := io.ReadAll(io.LimitReader(reply.Body, maxReason)) // The status tells enough.
	text := printable(strings.TrimSpace(string(body)))
	switch reply.StatusCode {
	case http.StatusUnauthorized:
		return model.Forbidden.Errorf("%s", text)
	case http.StatusBadRequest:
		return model.Invalid.Errorf("%s", text)
	case http.StatusNoContent:
		text = "a proxy before the server does not pass WebSockets on"
	}
	return model.Unavailable.Errorf("%s", text)
}

func unreachable(err error) error {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	return fmt.Errorf("the server cannot be reached: %w", err)
}
