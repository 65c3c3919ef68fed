"""The program behind `alignnet track`."""
