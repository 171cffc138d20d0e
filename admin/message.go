package admin

import (
	"encoding/base64"
	"unicode/utf8"

	"github.com/warrenmq/warren/admin/internal/jsonform"
)

// The values of encoding and payload_encoding.
const (
	asAuto   = "auto"
	asString = "string"
	asBase64 = "base64"
)

type messageView struct {
	Bytes       int                 `json:"payload_bytes"`
	Redelivered bool                `json:"redelivered"`
	Exchange    string              `json:"exchange"`
	RoutingKey  string              `json:"routing_key"`
	Properties  jsonform.Properties `json:"properties"`
	Payload     string              `json:"payload"`
	Encoding    string              `json:"payload_encoding"`
}

func checkEncoding(encoding string) error {
	if encoding != asAuto && encoding != asBase64 {
		return badRequest("Unsupported encoding. Please use auto or base64.")
	}
	return nil
}

func (v *messageView) setPayload(payload []byte, encoding string) {
	if encoding == asBase64 || !utf8.Valid(payload) {
		v.Payload, v.Encoding = base64.StdEncoding.EncodeToString(payload), asBase64
	} else {
		v.Payload, v.Encoding = string(payload), asString
	}
}
