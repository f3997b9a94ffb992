"""Operations on arrays of pixels: channels, scale, tiles, contrast and drawing."""
