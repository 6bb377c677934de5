UPDATE erasure SET taken = true;
