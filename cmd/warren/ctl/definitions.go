package ctl

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
)

// standardStream is the file name that stands for standard input or output.
const standardStream = "-"

type definitionsCmd struct {
	Export exportCmd `cmd:"" help:"Save definitions in RabbitMQ's format, in a file that only you can read."`
	Import importCmd `cmd:"" help:"Add the definitions in a file, and list what was left out."`
	remote
}

func (*definitionsCmd) Help() string {
	return examples(
		"warren definitions export moving.json --url http://ops@rabbit.example:15672",
		"warren definitions import moving.json",
		"warren definitions export - --vhost shop | warren definitions import - --vhost staging",
	)
}

type exportCmd struct {
	File  string  `arg:"" help:"The file to write, or - for standard output."`
	Vhost *string `placeholder:"NAME" help:"Export only this vhost's contents, which leaves out users and their password hashes."`
}

func (*exportCmd) Help() string {
	return examples("warren definitions export backup.json", "warren definitions export - --vhost shop")
}

func (cmd *exportCmd) Run(ctx context.Context, c *client, p printer) error {
	r := collection("definitions", cmd.Vhost)
	a, err := c.call(ctx, http.MethodGet, r, nil)
	if err != nil {
		return err
	}
	// Indenting makes two exports comparable by line, and unlike decoding changes no number.
	var text bytes.Buffer
	if json.Indent(&text, bytes.TrimSpace(a.body), "", "  ") != nil {
		return c.notAnAPI()
	}
	text.WriteByte('\n')
	if cmd.File == standardStream {
		_, err := io.WriteString(p.out, escapeControls(text.String()))
		return err
	}
	if err := writePrivate(cmd.File, text.Bytes()); err != nil {
		return fmt.Errorf("cannot write %s: %w", printable(cmd.File), err)
	}
	return p.done(fmt.Sprintf("Exported %s to %s", r.label, cmd.File))
}

// writePrivate replaces a file in one step, so that a failure spares the last export and the
// old file's mode does not carry over.
func writePrivate(path string, data []byte) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file; - is standard output")
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".warren-export-*")
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err // the temporary name would only puzzle
	} else if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

type importCmd struct {
	File  string  `arg:"" help:"The file to read, or - for standard input."`
	Vhost *string `placeholder:"NAME" help:"Import into this vhost, whichever the file came from."`
}

func (*importCmd) Help() string {
	return examples("warren definitions import backup.json", "warren definitions import shop.json --vhost staging")
}

func (cmd *importCmd) Run(ctx context.Context, c *client, p printer, console *Console) error {
	file, err := cmd.read(ctx, console)
	if err != nil {
		return err
	}
	a, err := c.call(ctx, http.MethodPost, collection("definitions", cmd.Vhost).with("report", "true"), file)
	if err != nil {
		return err
	}
	var report outcome
	if a.status != http.StatusNoContent { // RabbitMQ makes no report
		if report, err = decode[outcome](c, a); err != nil {
			return err
		}
	}
	return p.done("Imported the definitions", report.LeftOut...)
}

func (cmd *importCmd) read(ctx context.Context, console *Console) (file []byte, err error) {
	if cmd.File == standardStream {
		file, err = console.rest(ctx)
	} else {
		file, err = os.ReadFile(cmd.File)
	}
	// That is what a failed export leaves in a pipe, and a broker may take it for no definitions.
	if err == nil && len(bytes.TrimSpace(file)) == 0 {
		err = errors.New("there is nothing to import: the input is empty")
	}
	return file, err
}
