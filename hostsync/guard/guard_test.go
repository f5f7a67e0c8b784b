package guard

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"inseam/storage/model"
)

func TestALoopbackServerIsRefusedByAddressAndByName(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request got through") }))
	defer server.Close()
	_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	for _, host := range []string{"127.0.0.1", "localhost", "::ffff:127.0.0.1"} {
		address := net.JoinHostPort(host, port)
		_, err := Dial(t.Context(), "tcp", address)
		if !errors.Is(err, model.Forbidden) || !strings.HasPrefix(err.Error(), address+" is not a public address") {
			t.Errorf("%s: %v", address, err)
		}
	}
	t.Setenv("HTTP_PROXY", server.URL)
	response, err := (&http.Client{Transport: Transport()}).Get(server.URL)
	if err == nil {
		response.Body.Close()
	}
	if model.KindOf(err) != model.Forbidden {
		t.Errorf("over HTTP: %v", err)
	}
}
