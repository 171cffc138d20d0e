package admin

// accessView says what to offer a user. Unlike the list of vhosts, it takes no look at the queues.
type accessView struct {
	Name          string   `json:"name"`
	Administrator bool     `json:"administrator"`
	Monitor       bool     `json:"monitoring"`
	Policymaker   bool     `json:"policymaker"`
	Vhosts        []string `json:"vhosts"`
}

func getAccess(r *request) error {
	view := accessView{
		Name: r.user.Name, Administrator: r.isAdministrator(), Monitor: r.isMonitor(), Policymaker: r.isPolicymaker(), Vhosts: []string{},
	}
	for _, v := range r.scope() {
		view.Vhosts = append(view.Vhosts, v.Name)
	}
	return r.answer(view)
}
