//go:build ui

package ui

import (
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// This file is what a user does: read, click what has a name, and type.

// visibleText is that of the element with a selector, with its white space collapsed.
const visibleText = `document.querySelector(%s).innerText.replace(/\s+/g, ' ')`

// card returns the selector of the card with that title.
func card(title string) string { return `[aria-label="` + title + `"]` }

func (w *window) sees(selector string, texts ...string) {
	w.Helper()
	for _, text := range texts {
		w.until(visibleText+".includes(%s)", selector, text)
	}
}

func (w *window) doesNotSee(selector, text string) {
	w.Helper()
	w.until("!"+visibleText+".includes(%s)", selector, text)
}

// find waits for a control with that name, in the dialog if one is open, and leaves it in the page's variable `found`.
func (w *window) find(name string) {
	w.Helper()
	w.until(`window.found = [...(document.querySelector('dialog') ?? document).querySelectorAll('a, button, input, select, textarea')]
		.find((e) => e.checkVisibility() && (e.ariaLabel ?? e.labels?.[0]?.firstChild.textContent ?? e.textContent) === %s)`, name)
}

func (w *window) click(name string) {
	w.Helper()
	w.find(name)
	w.clickFound()
}

func (w *window) clickFound() {
	w.Helper()
	// A page that is still filling may move the control, so a click that would miss is swallowed and made again.
	if !eventually(func() bool {
		at := run(w, chromedp.Evaluate[[2]float64](`{
			window.hit = false;
			addEventListener('click', (e) => { if (!(window.hit = found.contains(e.target))) { e.preventDefault(); e.stopPropagation(); } }, { capture: true, once: true });
			found.scrollIntoView({ block: 'center' });
			const box = found.getClientRects()[0];
			[box.x + box.width / 2, box.y + box.height / 2];
		}`))
		w.do(chromedp.MouseClickXY(at[0], at[1]))
		return run(w, chromedp.Evaluate[bool]("window.hit !== false"))
	}) {
		w.Fatal("the control cannot be clicked")
	}
}

// fill replaces the text of the control with that label.
func (w *window) fill(label, text string) {
	w.Helper()
	w.find(label)
	w.until("found.focus(), found.select(), true")
	if _, err := chromedp.Call(w.ctx, input.InsertText, input.InsertTextParams{Text: text}); err != nil {
		w.Fatal(err)
	}
}

// choose picks an option of the list with that label.
func (w *window) choose(label, option string) {
	w.Helper()
	w.find(label)
	w.until(`([...found.options].find((o) => o.text === %s).selected = true) && found.dispatchEvent(new Event('change'))`, option)
}

func (w *window) press(keys string) {
	w.Helper()
	w.do(chromedp.KeyEvent(keys))
}

// pressSlash sends the key and its character as one event, as a keyboard does, so that the page can keep it from being typed.
func (w *window) pressSlash() {
	w.Helper()
	if _, err := chromedp.Call(w.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"}); err != nil {
		w.Fatal(err)
	}
}

func (w *window) focusIsOn(name string) {
	w.Helper()
	w.until("(document.activeElement.ariaLabel ?? document.activeElement.textContent) === %s", name)
}

func (w *window) dialogCloses() {
	w.Helper()
	w.until("!document.querySelector('dialog')")
}

func (w *window) logIn(user, password string) {
	w.Helper()
	w.fill("User", user)
	w.fill("Password", password)
	w.click("Log in")
}
