package ability

// PlaceAgain places an ability under the names of an install, whatever else its agent has.
func PlaceAgain(a *Ability, install *Install) (*Placement, error) {
	return Place(a, install, unoccupied{}, install.Namespace)
}
