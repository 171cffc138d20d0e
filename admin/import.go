package admin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"strconv"
	"strings"

	"github.com/warrenmq/warren/admin/internal/definitions"
)

// DefinitionsFile is the content of a definitions file. Name is for errors and the log.
type DefinitionsFile struct {
	Name string
	Data []byte
}

// Import adds files to a running broker in order, and returns once all is on disk. It logs what it
// had to leave out. If any file is bad, none changes anything, and the error says where it is wrong.
func Import(config Config, files []DefinitionsFile) (err error) {
	target := config.target("", "")
	trial, tried := target.Rehearsal(), make([]*definitions.File, len(files))
	for i, file := range files {
		if tried[i], err = try(file.Data, trial); err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	for i, file := range files {
		leftOut, err := config.load(tried[i], target)
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
		config.Log.Info("imported definitions", "file", file.Name)
		for _, what := range leftOut {
			config.Log.Warn("left out of the import", "file", file.Name, "what", what)
		}
	}
	return config.settle()
}

// target is for an import on behalf of a user into one vhost. Either may be empty.
func (c *Config) target(user, vhost string) definitions.Target {
	return definitions.Target{Topology: c.Topology, Place: c.Cores.Place, Vhost: vhost, User: user}
}

// try parses a file and imports it into a rehearsal.
func try(data []byte, trial definitions.Target) (*definitions.File, error) {
	file, err := definitions.Parse(data)
	if err != nil {
		return nil, err
	}
	_, err = file.Import(trial)
	return file, err
}

// load imports a file that has been tried. Only a conflicting change since then can stop it halfway.
func (c *Config) load(file *definitions.File, target definitions.Target) (leftOut []string, _ error) {
	outcome, err := file.Import(target)
	c.Cores.Apply(outcome.Queues)
	return outcome.LeftOut, err
}

func importDefinitions(r *request) error {
	data, err := r.body(maxDefinitionsBytes)
	if err != nil {
		return err
	}
	if kind, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind == "multipart/form-data" {
		if data, err = uploadedFile(data, parameters["boundary"]); err != nil {
			return badRequest("cannot read the form: %v", err)
		}
	}
	target := r.target(r.user.Name, r.PathValue("vhost"))
	file, err := try(data, target.Rehearsal())
	if err != nil {
		return badRequest("%v", err)
	}
	leftOut, err := r.load(file, target)
	if err != nil {
		return badRequest("%v", err)
	}
	if err := r.settle(); err != nil {
		return err
	}
	if r.mention(leftOut); r.URL.Query().Get("report") == "true" {
		return r.answer(map[string][]string{"left_out": append([]string{}, leftOut...)})
	}
	return r.done(false)
}

func uploadedFile(form []byte, boundary string) ([]byte, error) {
	for parts := multipart.NewReader(bytes.NewReader(form), boundary); ; {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return nil, errors.New(`it has no field named "file"`)
		}
		if err != nil {
			return nil, errors.New("it is not valid multipart data") // the library's error may quote it
		}
		if part.FormName() == "file" {
			return io.ReadAll(part)
		}
	}
}

// mention reports what a request left out, in the log and in headers, since a 204 has no body.
func (r *request) mention(leftOut []string) {
	// Proxies and HTTP libraries refuse an answer with more than a few kilobytes of headers.
	const maxMentionedBytes = 2 << 10
	size := 0
	for _, line := range leftOut {
		r.Log.Warn("left out", "what", line, "user", r.user.Name)
		quoted := strings.Trim(strconv.QuoteToASCII(line), `"`)
		if size += len(quoted); size <= maxMentionedBytes {
			r.out.Header().Add("Warren-Left-Out", quoted)
		}
	}
	if len(leftOut) > 0 {
		r.out.Header().Set("Warren-Left-Out-Count", strconv.Itoa(len(leftOut)))
	}
}
