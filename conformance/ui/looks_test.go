//go:build ui

package ui

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/warrenmq/warren"
)

var screenshots = flag.String("screenshots", "", "a directory for pictures of the pages")

func TestTheThemeIsRemembered(t *testing.T) {
	t.Parallel()
	w := start(t, warren.Options{}).open("policies")
	const dark = "getComputedStyle(document.body).backgroundColor === 'rgb(11, 12, 15)'"
	w.until("!(" + dark + ")")
	w.click("Switch theme")
	w.do(chromedp.Reload())
	w.until(dark)
}

// looksRight checks that every control on the page has a name, and that the page fits a narrow window.
func (w *window) looksRight(name string) {
	w.Helper()
	w.until(`[...document.querySelectorAll('a, button, input, select, textarea')].every((e) => e.ariaLabel || e.labels?.length || e.matches('a, button') && e.textContent)`)
	w.photograph(name+"-light", "light")
	w.photograph(name+"-dark", "dark")
	w.do(chromedp.EmulateViewport(390, 800))
	w.until("innerWidth === 390 && document.documentElement.scrollWidth <= innerWidth")
	w.photograph(name+"-narrow", "light")
	w.do(chromedp.EmulateViewport(width, height))
}

func (w *window) photograph(name, theme string) {
	w.Helper()
	if *screenshots == "" {
		return
	}
	w.until("document.documentElement.style.colorScheme = %s", theme)
	if err := os.WriteFile(filepath.Join(*screenshots, name+".png"), run(w, chromedp.FullScreenshot(100)), 0o644); err != nil {
		w.Fatal(err)
	}
}
