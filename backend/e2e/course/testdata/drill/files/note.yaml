note: from the lab
