package ctl

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAnExportCannotDriveTheTerminal(t *testing.T) {
	broker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "{\"name\":\"\u009b2J\"}")
	}))
	defer broker.Close()
	operator{t: t, url: broker.URL}.sees("definitions export -", `{ "name": "\u009b2J" }`)
}
