package conf

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxIncludeDepth ends a cycle of includes.
const maxIncludeDepth = 8

// setting is one `key = value` line.
type setting struct {
	place      string // file:line
	key, value string
	clipped    bool // a # came straight after the value, and may have been meant as part of it
}

// errorf names the line and the key. No error may quote a value: any of them could be a secret.
func (s setting) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %s: %w", s.place, s.key, fmt.Errorf(format, args...))
}

// parse returns the settings of a file, or of a directory's *.conf files, in order.
func parse(path string, depth int) ([]setting, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return parseAll(filepath.Join(path, "*.conf"), depth)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var settings []setting
	// A lone CR must end a line too, or a comment would swallow the settings after it.
	for i, line := range regexp.MustCompile(`\r\n?|\n`).Split(string(data), -1) {
		place := fmt.Sprintf("%s:%d", path, i+1)
		more, err := parseLine(strings.TrimSpace(line), place, filepath.Dir(path), depth)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		}
		settings = append(settings, more...)
	}
	return settings, nil
}

func parseAll(pattern string, depth int) (settings []setting, _ error) {
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %s", pattern)
	}
	if depth == maxIncludeDepth {
		return nil, errors.New("the includes form a cycle")
	}
	for _, path := range paths {
		more, err := parse(path, depth+1)
		if err != nil {
			return nil, err
		}
		settings = append(settings, more...)
	}
	return settings, nil
}

func parseLine(line, place, dir string, depth int) ([]setting, error) {
	if line == "" || line[0] == '#' {
		return nil, nil
	}
	if rest, ok := strings.CutPrefix(line, "include "); ok {
		pattern, _, err := parseValue(rest)
		if err != nil {
			return nil, err
		}
		if !filepath.IsAbs(pattern) {
			pattern = filepath.Join(dir, pattern)
		}
		return parseAll(pattern, depth)
	}
	if line[0] == '[' || line[0] == '%' {
		return nil, errors.New("expected key = value; sections and the Erlang syntax of advanced.config are not supported")
	}
	key, rest, ok := strings.Cut(line, "=")
	if key = strings.TrimSpace(key); !ok || key == "" || strings.ContainsFunc(key, outsideKey) {
		return nil, errors.New("expected key = value")
	}
	value, clipped, err := parseValue(rest)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return []setting{{place, key, value, clipped}}, nil
}

func outsideKey(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(`._-\`, r)
}

// parseValue takes off the quotes and the comment.
func parseValue(text string) (value string, clipped bool, _ error) {
	text = strings.TrimSpace(text)
	if text == "" || text[0] == '#' {
		return "", false, errors.New("the value is missing")
	}
	if quote := text[:1]; quote == `'` || quote == `"` {
		value, rest, closed := strings.Cut(text[1:], quote)
		if rest = strings.TrimSpace(rest); !closed || rest != "" && rest[0] != '#' {
			return "", false, errors.New("a value that starts with a quote must end at the next one")
		}
		return value, false, nil
	}
	raw, _, comment := strings.Cut(text, "#")
	value = strings.TrimSpace(raw)
	return value, comment && value == raw, nil
}
