package warren

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/warrenmq/warren/admin"
	"github.com/warrenmq/warren/topology"
)

// populate gives a broker the definitions that it starts with.
func populate(api admin.Config, options *Options) error {
	defaults := options.defaults()
	if options.Definitions != "" {
		if err := importAll(api, options.Definitions); err != nil {
			return fmt.Errorf("cannot load definitions: %w", err)
		}
		// Seeding nothing keeps a later start without the file from adding guest.
		defaults = topology.Defaults{}
	}
	if _, refusal := api.Topology.Seed(defaults); refusal != nil {
		return fmt.Errorf("cannot make the default user and vhost: %s", refusal.Detail)
	}
	if user := options.DefaultUser; user != topology.DefaultUser && api.Topology.User(user) == nil {
		api.Log.Warn("the default user does not exist: it is made only at a first start without definitions", "user", user)
	}
	return nil
}

func importAll(api admin.Config, path string) error {
	names, err := definitionFiles(path)
	if err != nil {
		return err
	}
	var files []admin.DefinitionsFile
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		files = append(files, admin.DefinitionsFile{Name: name, Data: data})
	}
	return admin.Import(api, files)
}

// definitionFiles skips hidden entries, such as those that Kubernetes adds to a mounted directory.
func definitionFiles(path string) (files []string, _ error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if err == nil && files == nil {
		err = fmt.Errorf("%s holds no files", path)
	}
	return files, err
}
