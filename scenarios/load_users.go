package scenarios

import (
	"fmt"

	"schedlab/scenarios/config"
)

// A User is one [user.NAME] table.
type User struct {
	// Shares is the user's fair-share weight.
	Shares float64
}

// UserKeys declares the keys of [user.NAME].
var UserKeys = config.Keys[User]{
	config.BindKey(config.KeyInfo{Name: "shares", Help: "the user's weight under drf; default 1"},
		config.NewFloatParser(1e-6, 1e9), func(u *User) *float64 { return &u.Shares }),
}

// readUsers reads usersValue, the [user] table, into scenario.SharesByUser.
func readUsers(scenario *Scenario, usersValue config.Value) error {
	if usersValue.Kind != config.Nested {
		return usersValue.Position.Errorf("expected a table for each user, as in [user.alice] with shares = 4")
	}
	scenario.SharesByUser = map[string]float64{}
	for _, field := range usersValue.Table {
		if field.Value.Kind != config.Nested {
			return field.Value.Position.Errorf("%.60q: expected a table, as in [user.alice] with shares = 4", field.Key)
		}
		user := User{Shares: 1}
		if err := UserKeys.ReadValue(&user, fmt.Sprintf("user %.60q", field.Key), field.Value); err != nil {
			return err
		}
		scenario.SharesByUser[field.Key] = user.Shares
	}
	return nil
}
