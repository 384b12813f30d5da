# This file marks the workspace. With nothing set, every folder has its usual name.
