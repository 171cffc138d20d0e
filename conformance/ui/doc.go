// Package ui tests the dashboard in Chromium, as a user would use it. The tests need the build tag
// ui and chromium on the PATH. With -screenshots DIR they save what each page looks like.
package ui
