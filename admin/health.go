package admin

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/warrenmq/warren/admin/internal/client"
	"github.com/warrenmq/warren/frame"
)

// verdict is the answer of a health check, without its status.
type verdict map[string]any

func (r *request) pass(v verdict) error {
	v["status"] = "ok"
	return r.answer(v)
}

func (r *request) fail(reason string, v verdict) error {
	v["status"], v["reason"] = "failed", reason
	return r.send(http.StatusServiceUnavailable, nil, v)
}

func checkAlarms(r *request) error {
	free, limit, err := r.Store.Space()
	switch {
	case err != nil:
		return r.fail(err.Error(), verdict{})
	case free < limit:
		return r.fail("resource alarm(s) in effect", verdict{"alarms": []verdict{{"node": r.node, "resource": "disk"}}})
	}
	return r.pass(verdict{})
}

// checkCores passes if every core answers and the definitions can be synced.
func checkCores(r *request) error {
	r.Cores.Totals()
	if err := r.Cores.Sync(); err != nil {
		return r.fail(err.Error(), verdict{})
	}
	return r.pass(verdict{})
}

func checkQuorum(r *request) error { return r.pass(verdict{"reason": "single node cluster"}) }

func checkPort(r *request) error {
	port, err := strconv.ParseUint(r.PathValue("port"), 10, 16)
	if err != nil {
		return badRequest("Invalid port")
	}
	var ports []uint16
	for _, l := range r.viewListeners() {
		ports = append(ports, l.Port)
	}
	if !slices.Contains(ports, uint16(port)) {
		return r.fail("No active listener", verdict{"missing": port, "ports": ports})
	}
	return r.pass(verdict{"port": port})
}

func checkProtocols(r *request) error {
	var protocols, absent []string
	for _, l := range r.Listeners {
		protocols = append(protocols, l.Protocol)
	}
	slices.Sort(protocols)
	protocols = slices.Compact(protocols)
	for name := range strings.SplitSeq(r.PathValue("protocols"), ",") {
		if !slices.Contains(protocols, protocolName(name)) {
			absent = append(absent, name)
		}
	}
	if absent != nil {
		return r.fail("No active listener", verdict{"missing": absent, "protocols": protocols})
	}
	return r.pass(verdict{"protocols": protocols})
}

// protocolName resolves the other names that RabbitMQ knows a protocol by.
func protocolName(name string) string {
	switch name = strings.ToLower(strings.TrimSpace(name)); name {
	case "amqp091", "amqp0.9.1", "amqp0-9-1", "amqp0_9_1":
		return "amqp"
	case "amqps":
		return "amqp/ssl"
	case "management", "management_ui", "http_api", "ui":
		return "http"
	}
	return name
}

func checkCertificates(r *request) error {
	within, err := strconv.ParseUint(r.PathValue("within"), 10, 16)
	if err != nil {
		return badRequest("Invalid expiration value.")
	}
	days, known := map[string]int{"days": 1, "weeks": 7, "months": 30, "years": 365}[r.PathValue("unit")]
	if !known {
		return badRequest("Time unit not recognised. Supported units: days, weeks, months, years.")
	}
	var expiring []verdict
	for _, l := range r.Listeners {
		if l.Certificate == nil {
			continue
		}
		if end := l.Certificate().NotAfter; end.Before(time.Now().AddDate(0, 0, int(within)*days)) {
			expiring = append(expiring, verdict{"node": r.node, "protocol": l.Protocol, "port": addrPort(l.Addr).Port(), "certfile_expires_on": []time.Time{end}})
		}
	}
	if expiring != nil {
		return r.fail("Certificates expiring", verdict{"expired": expiring})
	}
	return r.pass(verdict{})
}

// testAliveness sends a message through a queue whose name monitoring users' permissions allow for.
func testAliveness(r *request) error {
	const name = "aliveness-test"
	r.aliveness.Lock()
	err := r.asPublisher(func(c *client.Client) error {
		if err := c.Call(&frame.QueueDeclare{Queue: name}); err != nil {
			return err
		}
		if _, err := c.Publish("", name, client.Content{Properties: frame.Properties(frame.NoProperties)}); err != nil {
			return err
		}
		if delivery, err := c.Get(name); err != nil {
			return err
		} else if delivery == nil {
			return errors.New("the test message did not come back")
		}
		return c.Call(&frame.QueueDelete{Queue: name})
	})
	r.aliveness.Unlock()
	switch {
	case err == nil:
		return r.pass(verdict{})
	case asFailure(err).status == http.StatusUnauthorized:
		return err
	}
	return r.fail(err.Error(), verdict{})
}
