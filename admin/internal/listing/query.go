// Package listing filters, sorts and pages the API's lists, and picks their columns.
package listing

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/warrenmq/warren/topology"
)

const (
	defaultPageSize = 100
	maxPageSize     = 500
	maxFields       = 256
	// filterTimeout is how long a pattern, which may backtrack, has for all the names.
	filterTimeout = 5 * time.Second
)

// Error is a query that cannot be answered.
type Error struct{ Kind, Reason string }

func (e *Error) Error() string { return e.Reason }

func invalid(kind, format string, args ...any) error {
	return &Error{kind, fmt.Sprintf(format, args...)}
}

// Query is what a request's parameters ask of a list.
type Query struct {
	columns        Columns
	page, pageSize int // page is 0 for the whole list
	sort           string
	reverse        bool
	matches        func(name string) (bool, error) // nil for all names
}

// ParseQuery reads the parameters. As on RabbitMQ, page_size and name count only together with page.
func ParseQuery(values url.Values) (*Query, error) {
	columns, err := ParseColumns(values)
	if err = cmp.Or(err, checkFields(values, "sort")); err != nil {
		return nil, err
	}
	q := &Query{columns: columns, sort: values.Get("sort"), reverse: values.Get("sort_reverse") == "true"}
	if values.Get("page") == "" {
		return q, nil
	}
	var badPage, badSize error
	q.page, badPage = strconv.Atoi(values.Get("page"))
	q.pageSize, badSize = strconv.Atoi(cmp.Or(values.Get("page_size"), strconv.Itoa(defaultPageSize)))
	if badPage != nil || badSize != nil {
		return nil, invalid("bad_request", "Pagination parameters are invalid")
	}
	if q.page < 1 || q.pageSize < 1 || q.pageSize > maxPageSize {
		return nil, invalid("invalid_pagination_parameters",
			"Invalid pagination parameters: page number %d, page size %d", q.page, q.pageSize)
	}
	if name := values.Get("name"); name != "" {
		q.matches, err = newFilter(name, values.Get("use_regex") == "true")
	}
	return q, err
}

func newFilter(text string, isPattern bool) (func(string) (bool, error), error) {
	if !isPattern {
		text = strings.ToLower(text)
		return func(name string) (bool, error) { return strings.Contains(strings.ToLower(name), text), nil }, nil
	}
	pattern, err := topology.CompilePattern("(?i)" + text)
	if err != nil {
		return nil, invalid("bad_request", "Pagination parameters are invalid")
	}
	start := time.Now()
	return func(name string) (bool, error) {
		if time.Since(start) > filterTimeout {
			return false, os.ErrDeadlineExceeded
		}
		return pattern.Matches(name), nil
	}, nil
}
